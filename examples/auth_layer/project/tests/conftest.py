import os

import django
import pytest

os.environ["DJANGO_SETTINGS_MODULE"] = "shop.settings"
django.setup()


@pytest.fixture
def client():
    from django.test import Client

    return Client(raise_request_exception=False)
