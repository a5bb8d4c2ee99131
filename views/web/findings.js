/* The findings. Each leads to its stretches in the timeline, and to its function in the profile. */
/* global byId, element, meter, duration, share, placeOf, shellCommand, linkTo, OpenItems */
/* exported Findings */

function makeBadge(data, {forecast, gain_ns: gain}) {
	const largest = Math.max(...data.findings.map(finding => finding.gain_ns));
	const text = !forecast ? "No forecast" :
		[`\u2212${duration(gain)} `, element("span", {class: "muted"}, share(gain, data.wall_ns))];
	return meter(element("span", {class: "gain", "data-ns": gain}, text), gain, largest);
}

function describeGain(data, finding) {
	const {gain_ns: gain, observed_ns: seen} = finding;
	if (!finding.forecast)
		return `It was seen for ${duration(seen)} (${share(seen, data.wall_ns)}).`;
	const [least, most] = [finding.gain_low_ns, finding.gain_high_ns].map(ns => duration(ns));
	const range = least === most ? "" : ` (${least} to ${most})`;
	return [
		finding.tied && "It ties with the one above. ",
		`Gains ${duration(gain)}${range} ${finding.assumption}: `,
		element("code", {}, shellCommand("what-if", ...finding.what_if)),
	];
}

function makeFinding(data, finding, rank) {
	const isLit = finding.highlight.count > 0;
	const fn = finding.to_edit;
	const values = {light: isLit && `finding-${rank + 1}`, function: fn ? fn.name : undefined};
	return element("details", {class: "finding"},
		element("summary", {}, makeBadge(data, finding),
			element("span", {}, element("strong", {}, finding.title), " ",
				element("span", {class: "muted"}, placeOf(finding)))),
		element("div", {},
			element("p", {}, `${finding.evidence} ${finding.advice}`),
			element("p", {class: "muted"}, describeGain(data, finding)),
			element("p", {class: "links"},
				isLit && linkTo("timeline", values, "Show in the timeline"),
				fn && linkTo("profile", values, `Open ${fn.short} in the profile`))));
}

class Findings extends OpenItems {
	constructor(data) {
		super("open", data.findings.map((finding, rank) => makeFinding(data, finding, rank)));
		const remark = data.balanced ?
			"No serial phase, imbalance, contention, overhead or wait stands out." :
			data.findings_refusal;
		byId("finding-list").append(element("div", {},
			data.outsiders && element("p", {class: "notice"}, data.outsiders),
			data.no_gains && element("p", {class: "notice"}, data.no_gains),
			remark && element("p", {class: "remark"}, remark),
			this.items));
	}
}
