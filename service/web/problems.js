// Loads each problem's wording and examples from problems/NAME.js, which exports:
//   name, phrase      what to call the problem: as a title, and within a sentence
//   question, needs   what it answers, and the data that it takes
//   family            the kind of that data: "places", "edges" or "sets"
//   takesAnyMatrix    whether a matrix keeps this question, although it would suit another
//   roles             the roles that its columns can have, and `directed` if it has one-way edges, as in form/fields.js
//   labels            its own words for any of those fields
//   parts             what to call an instance's nodes and edges
//   headline          a function of the job and an answer
//   tables            a function of the job and an answer, which returns tables from job/tables.js
//   edges             which edges to stress: "cut", "inside" or "touched" (by a chosen node), or none
//   paths             for an ordered answer, a function of it that returns the lines to draw, if not those between stops
//   legend            the caption of the drawing
//   replay            for the move-by-move view: its `lesson`; its `legend`, as a text for each symbol; a function of a
//                     step that words the `move`; and a function of the steps so far that words the `state`
//   examples          each with a name, a function that returns its text, and its options

// The server says which options each problem takes, which are `required` and which are `fixing` nodes, and whether its
// answer is `nested` or `ordered`. With its roles, those options become a problem's `options`.
const served = await (await fetch(new URL("problems.json", import.meta.url))).json();
const problems = await Promise.all(
  Object.entries(served.problems).map(async ([name, known]) => {
    const { default: wording } = await import(`./problems/${name}.js`);
    return [name, { ...known, ...wording, options: [...known.options, ...wording.roles] }];
  }),
);

// The form's fields for the options that the problems declare.
export const OWN_FIELDS = served.fields;

export const PROBLEMS = Object.fromEntries(problems);

// The problems as the page offers them: [title, [[name, problem], ...]].
export const FAMILIES = Object.entries({ places: "Routes", sets: "Coverage", edges: "Networks and models" }).map(
  ([family, title]) => [title, problems.filter(([, problem]) => problem.family === family)],
);
