// mount starts a run's timeline. A suite's are unpacked only when opened.
async function mount(run) {
  const packed = run?.dataset.timeline;
  if (!packed) return;
  delete run.dataset.timeline;
  new Timeline(run, prepare(await unpack(packed)));
  run.classList.add("ready");
}

function watchTheme() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const announce = () => document.dispatchEvent(new Event("themechange"));
  prefersDark.addEventListener("change", announce);
  document.querySelector(".theme").addEventListener("click", () => {
    const { style } = document.documentElement;
    const dark = style.colorScheme ? style.colorScheme === "dark" : prefersDark.matches;
    style.colorScheme = dark ? "light" : "dark";
    announce();
  });
}

function watchSuite(filters) {
  const cases = [...document.querySelectorAll(".case")];
  for (const one of cases) one.addEventListener("toggle", () => mount(one.querySelector(".run")));
  filters.addEventListener("input", () => {
    const words = filters.querySelector("input").value.toLowerCase();
    const outcome = filters.querySelector("select").value;
    for (const one of cases) {
      one.hidden = (outcome && one.dataset.outcome !== outcome) || !one.firstElementChild.textContent.toLowerCase().includes(words);
    }
  });
}

watchTheme();
const suiteFilters = document.querySelector(".case-filters");
if (suiteFilters) watchSuite(suiteFilters);
else mount(document.querySelector(".run"));
