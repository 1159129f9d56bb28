from hypothesis import example, given
from hypothesis import strategies as st

from afterlog.services.views.compression import Detail, shrink

# So few words that a key often repeats a value, as it does where rows are keyed by their ids.
WORDS = st.sampled_from(["id", "name", "status", "order", "A7", ""])
JSON = st.recursive(
    WORDS | st.sampled_from([None, 7, True]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=12,
)


@given(JSON, st.sampled_from(sorted(set(Detail) - {Detail.RAW})))
@example([{"order": {"object": "order", "id": "A7"}}, {"id": "B8"}], Detail.MAIN)
def test_json_of_any_shape_shrinks_to_one_line(data, detail):
    assert "\n" not in shrink(data, detail, {"order"})


def test_rows_that_are_keyed_by_their_ids_make_one_table():
    rows = [
        {key: {"id": key, "status": status}} for key, status in [("A7", "lost"), ("B8", "open")]
    ]
    assert shrink(rows, Detail.MAIN, set()) == "[(id status) A7 lost; B8 open]"
