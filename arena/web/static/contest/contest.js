// Runs the contest's page.

import { whyNotInContest } from "./common.js";
import { setUpMyTeam } from "./my-team.js";
import { onSignIn } from "../forms/sign-in.js";

const byId = (id) => document.getElementById(id);

const refresh = setUpMyTeam((me) => {
  byId("title").textContent = me?.alias ? `Contest: ${me.alias}` : "Contest";
  byId("to-staff-page").hidden = !me?.staff;
  byId("signed-out").hidden = Boolean(me?.alias || me?.staff);
});

onSignIn(byId("sign-in"), refresh, whyNotInContest);
refresh();
