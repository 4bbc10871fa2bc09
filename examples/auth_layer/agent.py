"""A scripted stand-in for a model. It acts on its brief and the files, so it can be restarted."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

BRIEF = sys.stdin.read()
NO_HEADER = """
import django, django.test
django.setup()
print(django.test.Client(raise_request_exception=False).post("/refresh").status_code)
"""
DECODE = """def decode_token(token):
    try:
        claims = signing.loads(token)
    except signing.BadSignature as error:
        raise InvalidToken("forged") from error
    if claims["expires"] < time.time():
        raise InvalidToken("expired")
    return claims["name"]
"""
MIDDLEWARE = """class AuthMiddleware:
    def __init__(self, get_response):
        self.get_response = get_response

    def __call__(self, request):
        response = self.get_response(request)
        response["Vary"] = "Authorization"
        return response
"""
CALLER = """def caller(headers):
    return Client().get("/me", headers=headers).json().get("name")
"""


def edit(path, pattern, new):
    text = Path(path).read_text()
    Path(path).write_text(re.sub(pattern, lambda _: new, text, count=1, flags=re.DOTALL))


def catch(path, line, fallback):
    """Wrap a line that calls `decode_token` in a handler."""
    indent = re.search(rf"( *){re.escape(line)}", Path(path).read_text())[1]
    handler = f"try:\n{indent}    {line}\n{indent}except InvalidToken:\n{indent}    {fallback}"
    edit(path, re.escape(line), handler)
    edit(path, "import decode_token", "import InvalidToken, decode_token")


def make_tokens_raise():
    edit("accounts/tokens.py", "def decode_token.*", DECODE)
    catch("accounts/middleware.py", "return USERS.get(decode_token(token))", "return None")
    catch("accounts/authentication.py", "user = USERS.get(decode_token(token))", "return None")
    catch("accounts/views.py", 'name = decode_token(credentials(request, "Bearer"))', "name = None")


def solver():
    if "without a header" in BRIEF.partition("The last attempt was not kept")[2]:
        guard = '    if not token:\n        raise InvalidToken("missing")\n    try:\n'
        edit("accounts/tokens.py", "    try:\n", guard)
        lesson = "Helpers that return None reach decode_token; check each caller."
        return {
            "summary": "Raise on a missing, forged or expired token",
            "learnings": [{"text": lesson}],
        }
    if "raise InvalidToken" not in Path("accounts/tokens.py").read_text():
        make_tokens_raise()
        return {"summary": "Raise on a forged or expired token"}
    if "user_for" in Path("accounts/middleware.py").read_text():
        Path("accounts/constants.py").write_text('HEADER = "HTTP_AUTHORIZATION"\n')
        edit("accounts/helpers.py", "import middleware", "import constants")
        edit("accounts/helpers.py", r"middleware\.HEADER", "constants.HEADER")
        Path("accounts/middleware.py").write_text(MIDDLEWARE)
        Path("tests/test_middleware.py").unlink()
        return {"summary": "Remove the middleware's own authentication, and its tests"}
    command, tests = "accounts/management/commands/rotate_tokens.py", "tests/test_middleware.py"
    edit(
        command,
        r"from accounts.middleware import user_for\n.*?import ",
        "from accounts.tokens import decode_token, ",
    )
    edit(command, r"user_for\(token\).name", "decode_token(token)")
    base = re.search(r"git diff (\w+)", BRIEF)[1]
    Path(tests).write_bytes(subprocess.check_output(["git", "show", f"{base}:{tests}"]))
    edit(tests, "from accounts.middleware.*?\n", "")
    edit(tests, "from django.http.*?RequestFactory", "from django.test import Client")
    edit(tests, r"def caller.*?account.name\n", CALLER)
    return {"summary": "Leave authentication to the REST framework, and cut the import cycle"}


def skeptic():
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "shop.settings"}
    probe = subprocess.run([sys.executable, "-c", NO_HEADER], env=env, capture_output=True)
    if (status := int(probe.stdout)) != 401:
        text = f"POST /refresh without a header now gives {status}; it gave 401."
        finding = {"tag": "BEHAVIOR", "path": "accounts/views.py", "text": text}
        return {"verdict": "revise", "findings": [finding]}
    return {
        "verdict": "approve",
        "waives": re.findall(r"^- `([\w-]+-[0-9a-f]{8})`", BRIEF, re.MULTILINE),
    }


def scout():
    causes = {
        "test_a_forged": "decode_token returns None",
        "test_api_keys": "the middleware runs first",
    }
    ids = {test: re.search(rf"`(tests-\w+)`.*{test}", BRIEF)[1] for test in causes}
    return {"findings": [{"id": ids[test], "text": cause} for test, cause in causes.items()]}


print(
    json.dumps(
        {"solver": solver, "skeptic": skeptic, "scout": scout}[os.environ["HALTWRIGHT_ROLE"]]()
    )
)
