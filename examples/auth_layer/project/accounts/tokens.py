import time

from django.core import signing


class InvalidToken(Exception):
    pass


def issue_token(name, lifetime=3600):
    return signing.dumps({"name": name, "expires": time.time() + lifetime})


def decode_token(token):
    if not token:
        return None
    try:
        claims = signing.loads(token)
    except signing.BadSignature:
        return None
    if claims["expires"] < time.time():
        return None
    return claims["name"]
