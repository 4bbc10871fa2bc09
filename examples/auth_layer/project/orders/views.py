from rest_framework.response import Response
from rest_framework.views import APIView

DISCOUNTS = {"customer": 0, "clerk": 10, "manager": 20}


class Quote(APIView):
    def get(self, request):
        total = 100 * int(request.query_params.get("items", 1))
        return Response({"cents": total * (100 - DISCOUNTS[request.user.role]) // 100})


class Report(APIView):
    def get(self, request):
        return Response({"allowed": request.user.role == "manager"})
