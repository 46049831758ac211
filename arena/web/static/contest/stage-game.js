// Shows one of a team's games in a stage. It is not public, so the viewer is fetched with the reader's key.

import { fetchFile, signedIn } from "../site/api.js";
import { attempt } from "../forms/forms.js";
import { element } from "../forms/listings.js";
import { onSignIn } from "../forms/sign-in.js";

const game = document.getElementById("game");
const team = new URLSearchParams(location.search).get("team");

function show() {
  document.getElementById("signed-out").hidden = Boolean(signedIn());
  if (!signedIn()) return;
  attempt(game, async () => {
    const markup = await fetchFile(`${location.pathname}/replay?${new URLSearchParams({ format: "html", ...(team && { team }) })}`);
    game.insertAdjacentHTML("beforeend", await markup.text()); // The arena's own markup, in which users' text is escaped.
    document.head.append(element("script", { src: game.dataset.viewerScript }));
  });
}

onSignIn(document.getElementById("sign-in"), show);
show();
