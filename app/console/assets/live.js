
// A part of a page that refreshes itself, and always says how old it is. See `live` in parts.html.
class LiveRegion {
  static FOCUSABLE = "a, button, summary, [tabindex]";
  static GRACE_SECONDS = 7;
  static DEADLINE_MS = 45_000;

  constructor(element) {
    this.element = element;
    this.source = element.dataset.from;
    this.interval = Number(element.dataset.every);
    this.obstacle = "";
    this.takeAgeOf(element);
  }

  takeAgeOf(element) {
    this.measuredAt = Date.now() - 1000 * Number(element.dataset.age);
    this.isPending = "pending" in element.dataset;
  }

  get age() {
    return Math.max(0, Math.floor((Date.now() - this.measuredAt) / 1000));
  }

  async run() {
    this.showAge();
    setInterval(() => this.showAge(), 1000);
    document.addEventListener("visibilitychange", () => this.wake?.());
    for (let isDue = this.isPending; ; isDue = true) {
      if (isDue && !document.hidden) {
        this.obstacle = await this.refresh().catch(() => "The server does not answer.");
        this.showAge();
      }
      await new Promise((resume) => {
        this.wake = resume;
        setTimeout(resume, this.interval * 1000);
      });
    }
  }

  // Returns what kept it from refreshing, if anything did.
  async refresh() {
    const response = await fetch(this.source, { signal: AbortSignal.timeout(LiveRegion.DEADLINE_MS) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const isOtherTenant = response.ok && page.body.dataset.tenant !== document.body.dataset.tenant;
    if (response.status === 401 || isOtherTenant) {
      location.reload();
      return "";
    }
    const fresh = page.getElementById(this.element.id);
    if (!fresh) return "The server could not refresh it.";
    const selection = getSelection();
    if (!selection.isCollapsed && selection.containsNode(this.element, true)) return "Paused while text is selected.";
    this.replaceContent(fresh);
    this.takeAgeOf(fresh);
    return "";
  }

  replaceContent(fresh) {
    const focusable = () => all(LiveRegion.FOCUSABLE, this.element);
    const nameOf = (element) => element.getAttribute("href") ?? element.textContent;
    const focused = focusable().find((each) => each === document.activeElement);
    const opened = all("details[open] > summary", this.element).map(nameOf);
    this.element.replaceChildren(...fresh.childNodes);
    for (const summary of all("summary", this.element)) summary.parentElement.open = opened.includes(nameOf(summary));
    if (focused) focusable().find((each) => nameOf(each) === nameOf(focused))?.focus({ preventScroll: true });
  }

  showAge() {
    const isOld = Boolean(this.obstacle) || this.age > this.interval + LiveRegion.GRACE_SECONDS;
    const age = this.age < 120 ? `${this.age} s` : `${Math.floor(this.age / 60)} min`;
    const label = this.isPending ? `Asked ${age} ago.` : `Updated ${age} ago.`;
    const warning = isOld && !this.isPending ? "What you see may be old." : "";
    this.element.classList.toggle("old", isOld);
    byId(`${this.element.id}-age`).textContent = [label, this.obstacle, warning].filter(Boolean).join(" ");
  }
}

for (const element of all("[data-every]")) new LiveRegion(element).run();
