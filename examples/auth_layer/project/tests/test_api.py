import pytest
from accounts.tokens import issue_token
from accounts.users import USERS


def bearer(name, lifetime=60):
    return {"Authorization": f"Bearer {issue_token(name, lifetime)}"}


@pytest.mark.parametrize("items", range(1, 58))
@pytest.mark.parametrize(("name", "price"), [("customer", 100), ("clerk", 90), ("manager", 80)])
def test_quote(client, name, price, items):
    assert (
        client.get(f"/quote?items={items}", headers=bearer(name)).json()["cents"] == price * items
    )


@pytest.mark.parametrize("path", ["/me", "/quote", "/report"])
def test_strangers_and_expired_tokens_are_refused(client, path):
    assert client.get(path).status_code == 401
    assert client.get(path, headers=bearer("clerk", -1)).status_code == 401


@pytest.mark.parametrize(("lifetime", "status"), [(60, 200), (-1, 401)])
def test_refresh(client, lifetime, status):
    assert client.post("/refresh", headers=bearer("clerk", lifetime)).status_code == status


@pytest.mark.parametrize("name", USERS)
@pytest.mark.parametrize("path", ["/me", "/quote", "/report"])
def test_api_keys(client, path, name):
    assert client.get(path, headers={"Authorization": f"Key key-of-{name}"}).status_code == 200
