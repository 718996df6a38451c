// The what-if sliders: ask the model again whenever one comes to rest.

const form = document.querySelector("[data-ask]");
let pause;
let asking;

function showValues() {
  for (const slider of form.querySelectorAll("[type=range]")) {
    const output = slider.closest("label").querySelector("output");
    const { unit } = output.dataset;
    const value = slider.valueAsNumber;
    const hours = `${Math.floor(value / 60)} h ${String(value % 60).padStart(2, "0")}`;
    output.value = slider.ariaValueText = unit === "min" && value >= 120 ? hours : `${value} ${unit}`;
  }
}

async function ask() {
  asking?.abort();
  const { signal } = (asking = new AbortController());
  const answer = document.getElementById("answer");
  try {
    const query = new URLSearchParams(new FormData(form));
    const response = await fetch(`${form.dataset.ask}?${query}`, { signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    answer.replaceChildren(...page.getElementById("answer").children);
  } catch {
    if (!signal.aborted) answer.textContent = "The model could not be asked. Try again.";
  }
}

function changed() {
  // A form's values are reset only after its event.
  setTimeout(showValues);
  clearTimeout(pause);
  pause = setTimeout(ask, 150);
}

if (form) {
  showValues();
  form.addEventListener("input", changed);
  form.addEventListener("reset", changed);
}
