import pytest

from engine import Card, Event, Source, Token
from sdk.viewer.narration import describe
from tests.sdk.viewer.games import NAMES, refereed

SENTENCES = {
    "Al draws 2 Blammo and Feesh.": Event("draw", 0, count=3, cards=(Card.BLAMMO, Card.FEESH, Card.BLAMMO)),
    "Al draws a card.": Event("draw", 0, count=1),
    "Bo starts turn 4, a bonus turn.": Event("turn", 1, turn=4, bonus=True),
    "Al rolls Steal again: a bust.": Event("roll", 0, token=Token.STEAL, bust=True),
    "Al stashes 2 cards face down.": Event("stash", 0, count=2, face_up=False),
    "Al stashes Shiny face up.": Event("stash", 0, count=1, face_up=True, cards=(Card.SHINY,)),
    "Al steals a card from Bo's hand.": Event("steal", 0, target=1, source=Source.HAND),
    "Bo uses Steal on Al.": Event("resolve", 1, token=Token.STEAL, target=0),
    "Al swaps Recycle for Draw Two.": Event("resolve", 0, token=Token.RECYCLE, take=Token.DRAW_TWO),
    "Al plays Mmm Pie to double Steal.": Event("play", 0, card=Card.MMM_PIE, token=Token.STEAL),
    "Al plays Shiny to steal a face-down card from Bo's stash.": Event(
        "play", 0, card=Card.SHINY, target=1, take="face_down"
    ),
    "The game is over: Al scores 3 and Bo scores 0.": Event("end", scores=(3, 0), ranks=(1, 2)),
}


@pytest.mark.parametrize("sentence", SENTENCES)
def test_an_event_is_told_in_a_sentence(sentence):
    assert describe(SENTENCES[sentence], ["Al", "Bo"]) == sentence


def test_a_person_at_the_table_is_told_of_as_you():
    events = {event for seed in range(10) for event in refereed(2, seed).play_back().events}
    sentences = {describe(event.seen_by(0), NAMES, you=0) for event in events}
    assert {sentence.split()[1] for sentence in sentences if sentence.startswith("You ")} == {
        *("draw", "start", "roll", "stop", "go", "play", "swap", "use", "leave", "stash", "steal")
    }
    assert {"You go bust and lose the tokens.", "You draw and show Blammo."} < sentences
    assert {"bandit uses Steal on you.", "bandit steals Blammo from your hand."} < sentences
    assert not any("rocky" in sentence or "you's" in sentence for sentence in sentences)


def test_every_event_can_be_told_as_any_seat_saw_it():
    events = {event for seed in range(10) for event in refereed(4, seed).play_back().events}
    assert len({event.type for event in events}) == 12
    for event in events:
        for seat in range(4):
            sentence = describe(event.seen_by(seat), NAMES)
            assert "None" not in sentence and "_" not in sentence
