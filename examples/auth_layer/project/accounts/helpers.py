from accounts import middleware


def credentials(request, scheme):
    kind, _, value = request.META.get(middleware.HEADER, "").partition(" ")
    return value if kind == scheme else None
