"""A change here stalls the workflows in flight, so all that may change is in the activity."""

from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

ACTIVITY = "haltwright-job"


@workflow.defn(name="haltwright-repository", sandboxed=False)
class RepositoryWorkflow:
    @workflow.run
    async def run(self, job: str, heartbeat_seconds: float) -> str:
        delivery: str = await workflow.execute_activity(
            ACTIVITY,
            job,
            start_to_close_timeout=timedelta(days=30),
            heartbeat_timeout=timedelta(seconds=heartbeat_seconds),
            retry_policy=RetryPolicy(maximum_interval=timedelta(seconds=10), maximum_attempts=20),
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        )
        return delivery

    @workflow.signal
    def answer(self, ticket: str, refusal: str) -> None:
        """The memo is where the activity can read it without troubling a worker."""
        workflow.upsert_memo({"answer": [ticket, refusal]})
