from accounts.views import Me, Refresh
from django.urls import path
from orders.views import Quote, Report

urlpatterns = [
    path("me", Me.as_view()),
    path("refresh", Refresh.as_view()),
    path("quote", Quote.as_view()),
    path("report", Report.as_view()),
]
