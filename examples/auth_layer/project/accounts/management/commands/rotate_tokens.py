from django.core.management.base import BaseCommand

from accounts.middleware import user_for
from accounts.tokens import issue_token


class Command(BaseCommand):
    def add_arguments(self, parser):
        parser.add_argument("token")

    def handle(self, token, **options):
        return issue_token(user_for(token).name)
