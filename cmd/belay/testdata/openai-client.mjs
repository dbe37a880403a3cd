// Drives the gateway with npm's openai client: MODULE BASE_URL KEY.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

const [module, baseURL, apiKey] = process.argv.slice(2);
const { default: OpenAI } = await import(pathToFileURL(module));
const client = new OpenAI({ baseURL, apiKey, maxRetries: 0 });
const saying = (content) => ({ model: "default", messages: [{ role: "system", content: "be brief" }, { role: "user", content }] });

const models = [];
for await (const model of client.models.list()) models.push(model.id);
assert.ok(models.includes("default"));

const whole = await client.chat.completions.create({ ...saying("greet"), model: models.at(-1) });
assert.equal(whole.choices[0].message.content, "hello there friend");

const response_format = { type: "json_schema", json_schema: { name: "city", strict: true, schema: { type: "object" } } };
const parsed = await client.chat.completions.parse({ ...saying("as JSON"), response_format, temperature: 0, max_tokens: 50 });
assert.deepEqual(parsed.choices[0].message.parsed, { city: "Oslo" });

const streamed = await client.chat.completions.stream({ ...saying("greet"), stream_options: { include_usage: true } }).finalChatCompletion();
assert.equal(streamed.choices[0].message.content, "hello there friend");
assert.equal(streamed.usage.completion_tokens, 20);

await assert.rejects(new OpenAI({ baseURL, apiKey: "wrong" }).models.list(), OpenAI.AuthenticationError);
await assert.rejects(client.chat.completions.create(saying("refuse")), { status: 502, code: "model_failed" });
await assert.rejects(client.chat.completions.stream(saying("break")).finalChatCompletion(), /broke off/);

const forecast = {
  name: "forecast",
  parameters: { type: "object", properties: { city: { type: "string" } } },
  parse: JSON.parse,
  function: ({ city }) => `${city} is fine`,
};
for (const stream of [false, true]) {
  const runner = client.chat.completions.runTools({ ...saying("weather"), stream, tools: [{ type: "function", function: forecast }] });
  assert.equal(await runner.finalContent(), "cold and warm");
}
