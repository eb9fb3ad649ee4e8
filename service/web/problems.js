// Loads each problem's wording and examples from problems/NAME.js, which exports:
//   name, objective   what to call the problem, and its objective
//   parts             what to call an instance's nodes and edges
//   left              what to call the edges and components that remain after a step
//   counted           whether the step-by-step view shows how many nodes have been taken
//   sides             whether the drawing marks each edge as cut or not cut
//   legend, lesson    the captions of the drawing and of the step-by-step view
//   examples          each with a name, a function that returns its text, and whether to explain it step by step

const names = await (await fetch(new URL("problems.json", import.meta.url))).json();
const modules = await Promise.all(names.map((name) => import(`./problems/${name}.js`)));

export const PROBLEMS = Object.fromEntries(names.map((name, at) => [name, modules[at].default]));
export const EXAMPLES = names.flatMap((problem) => PROBLEMS[problem].examples.map((example) => ({ ...example, problem })));
