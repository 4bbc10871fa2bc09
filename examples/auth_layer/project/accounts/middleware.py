from django.http import JsonResponse

from accounts import helpers
from accounts.tokens import decode_token
from accounts.users import USERS

HEADER = "HTTP_AUTHORIZATION"


def user_for(token):
    return USERS.get(decode_token(token))


class AuthMiddleware:
    def __init__(self, get_response):
        self.get_response = get_response

    def __call__(self, request):
        token = helpers.credentials(request, "Bearer")
        request.account = user_for(token) if token else None
        if HEADER in request.META and not token:
            return JsonResponse({"detail": "Forbidden"}, status=403)
        response = self.get_response(request)
        response["Vary"] = "Authorization"
        return response
