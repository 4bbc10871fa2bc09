from dataclasses import dataclass


@dataclass(frozen=True)
class User:
    name: str
    role: str
    is_authenticated: bool = True


USERS = {role: User(role, role) for role in ("customer", "clerk", "manager")}
API_KEYS = {f"key-of-{name}": user for name, user in USERS.items()}
