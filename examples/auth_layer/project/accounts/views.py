from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.helpers import credentials
from accounts.tokens import decode_token, issue_token


class Me(APIView):
    def get(self, request):
        return Response({"name": request.user.name})


class Refresh(APIView):
    permission_classes = ()

    def post(self, request):
        name = decode_token(credentials(request, "Bearer"))
        if not name:
            return Response(status=401)
        return Response({"token": issue_token(name)})
