"""The workflow for one repository. Its logic is in the activity, as edits here stall live runs."""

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
        """Stores the answer in the memo, which the activity can read without a worker's help."""
        workflow.upsert_memo({"answer": [ticket, refusal]})
