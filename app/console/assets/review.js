
// One thing for a reviewer to decide: a choice, by a button or its key, and then a reason. See memory.html.
class Decision {
  constructor(element) {
    this.element = element;
    this.form = element.querySelector("form");
    this.result = element.querySelector(".result");
    this.choices = all(".choice", element);
    for (const choice of this.choices) choice.addEventListener("click", () => this.choose(choice));
    element.addEventListener("keydown", (event) => this.onKey(event));
    this.form?.addEventListener("submit", (event) => {
      event.preventDefault();
      this.submit();
    });
  }

  onKey(event) {
    if (event.key === "Escape" && this.chosen) return this.cancel();
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input")) return;
    const choice = this.choices.find((each) => each.dataset.press === event.key && each.checkVisibility());
    if (choice) this.choose(choice);
    else if (event.key === "o") this.element.querySelector("a")?.click();
    else return;
    event.preventDefault();
  }

  choose(choice) {
    this.chosen = choice;
    for (const each of this.choices) each.ariaPressed = String(each === choice);
    const side = choice.closest(".box")?.querySelector(".list").firstElementChild.textContent;
    this.form.querySelector("[data-chosen]").textContent = [choice.firstChild.textContent.trim(), side].filter(Boolean).join(": ");
    this.form.hidden = false;
    this.form.reason.focus();
  }

  cancel() {
    this.chosen.ariaPressed = "false";
    this.chosen = null;
    this.form.hidden = true;
    this.element.focus();
  }

  async submit() {
    if (this.isSending) return;
    const chosen = this.chosen;
    this.isSending = true;
    this.show("Recording…");
    try {
      const answer = await this.send({ ...JSON.parse(chosen.dataset.request), reason: this.form.reason.value });
      const count = answer.retracted.length;
      this.finish(count ? `${chosen.dataset.done}; ${count} ${count > 1 ? "rivals" : "rival"} retracted.` : `${chosen.dataset.done}.`);
    } catch (error) {
      this.show(`Not confirmed: ${error.message}.`, true);
    }
    this.isSending = false;
  }

  async send(request) {
    const headers = { "Content-Type": "application/json", "X-Form-Key": this.form.dataset.keyOfSession };
    const response = await fetch("decision", { method: "POST", headers, body: JSON.stringify(request) }).catch(() => null);
    const answer = await response?.json().catch(() => null);
    if (!answer) throw new Error("the server does not answer");
    if (response.status === 401) throw new Error("you are signed out, so reload the page");
    if (!response.ok) throw new Error(answer.message);
    return answer;
  }

  show(message, isFault = false) {
    this.result.textContent = message;
    this.result.classList.toggle("stop", isFault);
  }

  finish(message) {
    const hasFocus = this.element.contains(document.activeElement);
    this.show(message);
    this.form.hidden = true;
    this.element.classList.add("done");
    if (this.element.dataset.decision === "reload") {
      reloadOnceChanged();
    } else if (hasFocus) {
      this.element.focus();
      moveAmongRows(1);
    }
  }
}

// Pages are read from ClickHouse, which learns of a decision a little after the gate does.
async function reloadOnceChanged() {
  for (let tries = 0; tries < 30; tries++) {
    await new Promise((resume) => setTimeout(resume, 1000));
    const html = await fetch(location.href).then((response) => response.text(), () => "");
    const state = stateOf(new DOMParser().parseFromString(html, "text/html"));
    if (state && state !== stateAtLoad) return location.reload();
  }
  notify("The decision is in force, but this page does not show it yet.");
}

const stateOf = (page) => all("#status, #rivals, #history", page).map((part) => part.textContent).join();
const stateAtLoad = stateOf(document);

for (const element of all("[data-decision]")) new Decision(element);
