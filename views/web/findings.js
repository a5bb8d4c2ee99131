/* The findings. Each leads to its stretches in the timeline, and to its function in the profile. */
/* global byId, element, meter, duration, share, placeOf, shellCommand, linkTo, OpenItems */
/* exported Findings */

function makeFinding(data, finding, rank) {
	const {gain_ns: gain, gain_low_ns: low, gain_high_ns: high} = finding;
	const [least, most] = [low, high].map(ns => duration(ns));
	const range = least === most ? "" : ` (${least} to ${most})`;
	const badge = element("span", {class: "gain", "data-ns": gain},
		`\u2212${duration(gain)} `, element("span", {class: "muted"}, share(gain, data.wall_ns)));
	const isLit = finding.highlight.count > 0;
	const fn = finding.to_edit;
	const values = {light: isLit && `finding-${rank + 1}`, function: fn ? fn.name : undefined};
	return element("details", {class: "finding"},
		element("summary", {}, meter(badge, gain, data.findings[0].gain_ns),
			element("span", {}, element("strong", {}, finding.title), " ",
				element("span", {class: "muted"}, placeOf(finding)))),
		element("div", {},
			element("p", {}, `${finding.evidence} ${finding.advice}`),
			element("p", {class: "muted"}, `Gains ${duration(gain)}${range} ${finding.assumption}`,
				finding.what_if.length > 0 &&
					[": ", element("code", {}, shellCommand("what-if", ...finding.what_if))]),
			element("p", {class: "links"},
				isLit && linkTo("timeline", values, "Show in the timeline"),
				fn && linkTo("profile", values, `Open ${fn.short} in the profile`))));
}

class Findings extends OpenItems {
	constructor(data) {
		super("open", data.findings.map((finding, rank) => makeFinding(data, finding, rank)));
		const remark = data.balanced ?
			"No serial phase, imbalance, contention or wait stands out." : data.findings_refusal;
		const busy = "The machine was busy: other programs cost this run " +
			`${duration(data.outsiders_ns)}.`;
		byId("finding-list").append(element("div", {},
			data.outsiders_ns && element("p", {class: "notice"}, busy),
			remark && element("p", {class: "remark"}, remark),
			this.items));
	}
}
