import pytest
from accounts.tokens import InvalidToken, decode_token, issue_token
from accounts.users import USERS
from django.core.management import call_command


@pytest.mark.parametrize("name", USERS)
def test_a_token_names_its_user(name):
    assert decode_token(issue_token(name)) == name


@pytest.mark.parametrize("token", ["nonsense", "a:b:c", "e30:1:forged"])
def test_a_forged_token_raises(token):
    with pytest.raises(InvalidToken):
        decode_token(token)


@pytest.mark.parametrize("age", [1, 86400])
def test_an_expired_token_raises(age):
    with pytest.raises(InvalidToken):
        decode_token(issue_token("clerk", -age))


def test_rotation():
    assert decode_token(call_command("rotate_tokens", issue_token("clerk"))) == "clerk"
