"""The calls on policies and lessons."""

from afterlog.api.policies import (
    ApproveLesson,
    ListLessons,
    ListPolicies,
    PutPolicy,
    RejectLesson,
    WithdrawPolicy,
)
from afterlog.services.core.dispatch import Handlers
from afterlog.services.features.policies.lessons import LessonReviews
from afterlog.services.features.policies.publishing import Publishing
from afterlog.services.views.reads import Reads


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
