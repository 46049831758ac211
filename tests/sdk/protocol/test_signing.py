import base64
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from sdk.protocol.signing import is_signed, sign, signing_key

KEY = b"twenty bytes of key!"
SECRET = "whsec_" + base64.b64encode(KEY).decode()
BODY = '{"note": "é"}'.encode()


def their_headers(age_s=0):
    when = datetime.now(UTC) - timedelta(seconds=age_s)
    return {
        "webhook-id": "msg_1",
        "webhook-timestamp": str(int(when.timestamp())),
        "webhook-signature": Webhook(SECRET).sign("msg_1", when, BODY.decode()),
    }


@pytest.mark.parametrize(("ours", "theirs"), [(SECRET, SECRET), ("plain sécret", "plain sécret".encode())])
def test_the_standard_library_verifies_what_we_sign(ours, theirs):
    headers = sign(signing_key(ours), BODY)
    assert Webhook(theirs).verify(BODY, headers) == {"note": "é"}
    with pytest.raises(WebhookVerificationError):
        Webhook(theirs).verify(BODY + b" ", headers)


@pytest.mark.process
def test_the_secret_that_the_docs_teach_works_in_the_standard_library_as_it_is():
    page = (Path(__file__).parents[3] / "docs/protocol.md").read_text(encoding="utf-8")
    code = re.search(r'python -c "(.*whsec_.*)"', page)[1]
    secret = subprocess.check_output([sys.executable, "-c", code], text=True).strip()
    assert Webhook(secret).verify(BODY, sign(signing_key(secret), BODY)) == {"note": "é"}


def test_the_standard_library_misreads_a_plain_secret_given_as_a_string():
    with pytest.raises(WebhookVerificationError):
        Webhook("password").verify(BODY, sign(signing_key("password"), BODY))


def test_we_verify_what_the_standard_library_signs():
    headers = their_headers()
    assert is_signed(KEY, BODY, headers.get)
    assert not is_signed(KEY, BODY + b" ", headers.get)
    assert not is_signed(b"another key", BODY, headers.get)


def test_one_good_signature_among_several_is_enough():
    headers = their_headers()
    headers["webhook-signature"] = f"v1,AAAA v2,x {headers['webhook-signature']}"
    assert is_signed(KEY, BODY, headers.get)


@pytest.mark.parametrize(("age_s", "is_valid"), [(200, True), (-200, True), (400, False), (-400, False)])
def test_a_signature_lasts_five_minutes(age_s, is_valid):
    assert is_signed(KEY, BODY, their_headers(age_s).get) is is_valid


@pytest.mark.parametrize("name", ["webhook-id", "webhook-timestamp", "webhook-signature"])
@pytest.mark.parametrize("value", [None, "", "é", "\udcff", "²", "9" * 5000], ids=range(6))
def test_a_broken_header_is_refused_without_an_error(name, value):
    assert not is_signed(KEY, BODY, (their_headers() | {name: value}).get)


def test_each_request_has_an_id_of_its_own():
    assert sign(KEY, BODY)["webhook-id"] != sign(KEY, BODY)["webhook-id"]


@pytest.mark.parametrize("secret", [SECRET, SECRET.rstrip("=")])
def test_a_whsec_secret_is_decoded(secret):
    assert signing_key(secret) == KEY


@pytest.mark.parametrize("secret", ["abcd", "whsec_", "whsec_not base64!", "whsec_é"])
def test_any_other_secret_is_its_bytes(secret):
    assert signing_key(secret) == secret.encode()
