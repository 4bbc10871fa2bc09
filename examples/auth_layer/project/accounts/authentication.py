from rest_framework.authentication import BaseAuthentication

from accounts.helpers import credentials
from accounts.tokens import decode_token
from accounts.users import API_KEYS, USERS


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request):
        token = credentials(request, "Bearer")
        if not token:
            return None
        user = USERS.get(decode_token(token))
        return (user, token) if user else None

    def authenticate_header(self, request):
        return "Bearer"


class ApiKeyAuthentication(BaseAuthentication):
    def authenticate(self, request):
        user = API_KEYS.get(credentials(request, "Key"))
        return (user, None) if user else None
