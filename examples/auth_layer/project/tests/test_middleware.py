import pytest
from accounts.middleware import AuthMiddleware
from accounts.tokens import issue_token
from accounts.users import USERS
from django.http import HttpResponse
from django.test import RequestFactory


def caller(headers):
    request = RequestFactory().get("/me", headers=headers)
    AuthMiddleware(lambda _: HttpResponse())(request)
    return request.account and request.account.name


@pytest.mark.parametrize("name", USERS)
def test_the_caller_is_known(name):
    assert caller({"Authorization": f"Bearer {issue_token(name)}"}) == name


def test_nobody_without_a_header():
    assert caller({}) is None


def test_nobody_with_a_forged_token():
    assert caller({"Authorization": "Bearer forged"}) is None
