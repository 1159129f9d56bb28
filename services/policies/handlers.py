"""The calls on policies and lessons."""

from afterlog.services.api.lessons import ApproveLesson, ListLessons, RejectLesson
from afterlog.services.api.policies import ListPolicies, PutPolicy, WithdrawPolicy
from afterlog.services.handlers import Handlers
from afterlog.services.policies.lessons import LessonReviews
from afterlog.services.policies.publishing import Publishing
from afterlog.services.retrieval.reads import Reads


def policy_handlers(reads: Reads) -> Handlers:
    publishing, reviews = Publishing(reads), LessonReviews(reads)
    return {
        PutPolicy: publishing.put,
        WithdrawPolicy: publishing.withdraw,
        ListPolicies: publishing.listing,
        ListLessons: reviews.listing,
        ApproveLesson: reviews.approve,
        RejectLesson: reviews.reject,
    }
