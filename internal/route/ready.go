package route

// The wire protocols.
const (
	wireChat      = "chat"
	wireResponses = "responses"
	wireAnthropic = "anthropic"
	wireEcho      = "echo"
)

// Two providers stand apart: the one at the base URL that the user gave, and
// the offline stand-in.
const (
	Custom = "custom"
	Echo   = "echo"
)

// A preset is what belay knows of a provider before any setting.
type preset struct {
	name    string
	wire    string
	baseURL string
	// urlVar is the provider's own variable for another address, and apiPath
	// completes an address that has no path.
	urlVar, apiPath string
	keyVars         []string
	// keyPage is where a key can be had. Only a hosted provider has one.
	keyPage string
	// families begin the names of the models that the provider makes.
	families             []string
	small, medium, large string
	// resells is set when a model's own name may begin with a maker's, as in
	// openai/gpt-oss-20b.
	resells bool
	// ports are where a local server usually listens, and widen says how to
	// raise its window.
	ports []string
	widen string
}

func (p preset) hosted() bool { return p.keyPage != "" }
func (p preset) local() bool  { return len(p.ports) > 0 }

// presets are the ready providers, in the order in which they are preferred.
var presets = []preset{
	{
		name: "anthropic", wire: wireAnthropic, baseURL: "https://api.anthropic.com", urlVar: "ANTHROPIC_BASE_URL",
		keyVars: []string{"ANTHROPIC_API_KEY"}, keyPage: "https://platform.claude.com/settings/keys",
		families: []string{"claude-"},
		small:    "claude-haiku-4-5-20251001", medium: "claude-sonnet-5", large: "claude-opus-5",
	},
	{
		name: "openai", wire: wireResponses, baseURL: "https://api.openai.com/v1", urlVar: "OPENAI_BASE_URL",
		keyVars: []string{"OPENAI_API_KEY"}, keyPage: "https://platform.openai.com/api-keys",
		families: []string{"gpt-", "o3", "o4-"},
		small:    "gpt-5.6-luna", medium: "gpt-5.6-terra", large: "gpt-5.6-sol",
	},
	{
		name: "gemini", wire: wireChat, baseURL: "https://generativelanguage.googleapis.com/v1beta/openai",
		keyVars: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, keyPage: "https://aistudio.google.com/apikey",
		families: []string{"gemini-"},
		small:    "gemini-3.5-flash-lite", medium: "gemini-3.7-flash", large: "gemini-3.1-pro-preview-customtools",
	},
	{
		name: "openrouter", wire: wireChat, baseURL: "https://openrouter.ai/api/v1", resells: true,
		keyVars: []string{"OPENROUTER_API_KEY"}, keyPage: "https://openrouter.ai/keys",
		small: "anthropic/claude-haiku-4.5", medium: "anthropic/claude-sonnet-5", large: "anthropic/claude-opus-5",
	},
	{
		name: "deepseek", wire: wireChat, baseURL: "https://api.deepseek.com/v1",
		keyVars: []string{"DEEPSEEK_API_KEY"}, keyPage: "https://platform.deepseek.com/api_keys",
		families: []string{"deepseek-"},
		small:    "deepseek-v4-flash", medium: "deepseek-v4-pro",
	},
	{
		name: "groq", wire: wireChat, baseURL: "https://api.groq.com/openai/v1", resells: true,
		keyVars: []string{"GROQ_API_KEY"}, keyPage: "https://console.groq.com/keys",
		small: "qwen/qwen3-32b", medium: "moonshotai/kimi-k2-instruct-0905",
	},
	{
		name: "mistral", wire: wireChat, baseURL: "https://api.mistral.ai/v1",
		keyVars: []string{"MISTRAL_API_KEY"}, keyPage: "https://console.mistral.ai/api-keys",
		families: []string{"mistral-", "devstral-", "codestral-", "magistral-"},
		small:    "mistral-small-latest", medium: "mistral-medium-latest", large: "mistral-large-4",
	},
	{
		name: "xai", wire: wireChat, baseURL: "https://api.x.ai/v1",
		keyVars: []string{"XAI_API_KEY"}, keyPage: "https://console.x.ai",
		families: []string{"grok-"},
		small:    "grok-build-0.1", medium: "grok-4.5",
	},
	{
		name: "azure", wire: wireResponses, urlVar: "AZURE_OPENAI_ENDPOINT", apiPath: "/openai/v1",
		keyVars: []string{"AZURE_OPENAI_API_KEY"}, keyPage: "https://ai.azure.com",
		medium: "gpt-5",
	},
	{
		name: "ollama", wire: wireChat, urlVar: "OLLAMA_HOST", apiPath: "/v1", ports: []string{"11434"},
		widen: "start Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more",
	},
	{
		name: "lmstudio", wire: wireChat, apiPath: "/v1", ports: []string{"1234"}, resells: true,
		widen: "load the model with a larger context length (lms load --context-length 32768)",
	},
	{
		name: "llamacpp", wire: wireChat, apiPath: "/v1", ports: []string{"8080", "9931"}, resells: true,
		keyVars: []string{"LLAMA_API_KEY"},
		widen:   "start llama-server with -c 32768 or more",
	},
	{
		name: "vllm", wire: wireChat, apiPath: "/v1", ports: []string{"8000"}, resells: true,
		keyVars: []string{"VLLM_API_KEY"},
		widen:   "start vLLM with a larger --max-model-len",
	},
	{name: Custom, wire: wireChat, resells: true},
	{name: Echo, wire: wireEcho, medium: "echo"},
}

// findPreset returns the ready provider of a name, or else the blank that a
// provider from the settings starts from.
func findPreset(name string) (preset, bool) {
	for _, p := range presets {
		if p.name == name {
			return p, true
		}
	}
	return preset{name: name, wire: wireChat, resells: true}, false
}
