/* Puts the page together. */
/* global byId, element, duration, share, count, loadData, Scope, Stacks, Profile, Timeline */
/* global addGestures, Address, Findings, Locks, Predictions, showCommands, showTopics */

const BASIS_WORDS = {
	inferred: "rests on dependencies that were inferred, not observed",
	statistical: "is statistical: its phases are shorter than the sampling period",
	unresolved: "is in waits whose cause could not be told",
};

function addThemes() {
	const system = matchMedia("(prefers-color-scheme: dark)");
	const root = document.documentElement;
	const apply = dark => {
		root.dataset.theme = dark ? "dark" : "light";
		byId("theme").textContent = dark ? "Light theme" : "Dark theme";
		dispatchEvent(new Event("themechange"));
	};
	system.addEventListener("change", () => apply(system.matches));
	byId("theme").addEventListener("click", () => apply(root.dataset.theme !== "dark"));
	apply(system.matches);
}

function showHeader(data) {
	const figure = (name, value, note) => element("div", {}, element("dt", {}, name),
		element("dd", {}, value, " ", element("span", {class: "muted"}, note)));
	const notes = (id, texts) => byId(id).append(...texts.map(text => element("li", {}, text)));
	const [most, ...others] = data.path_states.sort((a, b) => b.ns - a.ns)
		.filter(({ns}, rank) => rank === 0 || ns >= data.wall_ns / 100).slice(0, 3)
		.map(({name, ns}) => [share(ns, data.wall_ns),
			name === "runnable" ? "CPU wait" : name.replace("_", " ")]);
	document.title = `${data.title} \u2013 wallprof`;
	byId("command").textContent = data.title;
	byId("about").textContent = data.about.join(" \u00b7 ");
	byId("figures").append(
		figure("Wall time", duration(data.wall_ns)),
		figure("Mean parallelism", data.parallelism.toFixed(2), `of ${count(data.cpus, "CPU")}`),
		figure("Critical path", most[0],
			[most[1], ...others.map(words => words.join(" "))].join(", ")));
	const basis = Object.entries(data.path_basis).filter(([, ns]) => ns >= data.wall_ns / 1000)
		.map(([kind, ns]) =>
			`${share(ns, data.wall_ns)} of the critical path ${BASIS_WORDS[kind]}.`);
	const filters = data.filters ?
		[`Exported with ${data.filters}. Gains, and the figures above, are the run's.`] : [];
	notes("caveats", [...filters, ...data.caveats]);
	notes("merged", [...basis, ...data.merged]);
	notes("prediction-notes", data.prediction_notes);
}

/* The bar wraps on a narrow screen, and a heading that it jumps to must stay clear of it. */
function listSections() {
	const bar = document.querySelector("nav");
	const measure = () =>
		document.documentElement.style.setProperty("--bar-height", `${bar.offsetHeight}px`);
	byId("theme").before(...[...document.querySelectorAll("section:not([hidden])")].map(section =>
		element("a", {href: `#${section.id}`}, section.querySelector("h2").textContent)));
	measure();
	addEventListener("resize", measure);
}

async function main() {
	addThemes();
	const data = await loadData(byId("data").textContent);
	const stacks = new Stacks(data);
	const scope = new Scope(data);
	document.querySelector("main").hidden = false;
	showHeader(data);
	const profile = new Profile(data, stacks, scope);
	const timeline = new Timeline(data, stacks, scope);
	const lasting = [new Findings(data), new Predictions(data), new Locks(data)];
	addGestures(timeline);
	showCommands(data);
	showTopics(data);
	listSections();
	byId("status").hidden = true;
	new Address([scope, timeline, profile], lasting);
	/* For tests and the benchmark: just after the first frame that shows it all. */
	requestAnimationFrame(() => setTimeout(() => performance.mark("opened")));
}

main().catch(error => {
	byId("status").textContent = `The report could not be opened (${error.message}). ` +
		"The file may be cut short, or this browser may date from before 2023.";
	throw error;
});
