package clients

// Folders that several places share.
const (
	// ClaudeHome is Claude Code's own folder.
	ClaudeHome = "${CLAUDE_CONFIG_DIR:-~/.claude}"
	// ClaudePlugins is where Claude Code installs plugins.
	ClaudePlugins = "${CLAUDE_CODE_PLUGIN_CACHE_DIR:-" + ClaudeHome + "/plugins}"
	// CodexHome is Codex's own folder.
	CodexHome = "${CODEX_HOME:-~/.codex}"
	// GeminiHome is Gemini CLI's own folder.
	GeminiHome = "${GEMINI_CLI_HOME:-~}/.gemini"
	// CopilotHome is Copilot CLI's own folder.
	CopilotHome = "${COPILOT_HOME:-~/.copilot}"
	// OpenClawConfig is OpenClaw's one file of settings.
	OpenClawConfig = "${OPENCLAW_CONFIG_PATH:-${OPENCLAW_STATE_DIR:-${OPENCLAW_HOME:-~}/.openclaw}/openclaw.json}"
	// EditorData is the user folder of VS Code and of each of its forks.
	EditorData = "{" + vscodeData + ",APP/{Cursor,Windsurf,Devin,Kiro,Trae,Trae CN,Antigravity,Antigravity IDE}/User" +
		",~/.{cursor,windsurf}-server/data/User}"

	vscodeData = "{APP/{Code,Code - Insiders,VSCodium}/User,$VSCODE_PORTABLE/user-data/User" +
		",~/.vscode-server{,-insiders}/data/{User,Machine}}"
	storage       = EditorData + "/globalStorage"
	claudeSystem  = "PF(claude-code|ClaudeCode)"
	desktopData   = "{APP/Claude,LINUX/claude,LOCAL/Packages/Claude_*/LocalCache/Roaming/Claude}"
	geminiSystem  = "SYS(gemini-cli|GeminiCli|gemini-cli)"
	qwenHome      = "${QWEN_HOME:-~/.qwen}"
	qwenSystem    = "SYS(qwen-code|QwenCode|qwen-code)"
	claudePlugins = "{" + ClaudePlugins + ",$CLAUDE_CODE_PLUGIN_SEED_DIR}/cache/*/*/*"
)

func user(path string, f *Format) Place   { return Place{Path: path, Scope: User, Format: f} }
func system(path string, f *Format) Place { return Place{Path: path, Scope: System, Format: f} }
func project(path string, f *Format) Place {
	return Place{Path: "./" + path, Scope: Project, Format: f}
}
func plugin(path string, f *Format) Place { return Place{Path: path, Scope: Plugin, Format: f} }

// both is a client that reads the same path in the home folder and in a project.
func both(path string, f *Format) []Place { return []Place{user("~/"+path, f), project(path, f)} }

// atlas lists each client. Where two read the same file, it belongs to the first.
func atlas() []Client {
	return []Client{
		{
			ID: ClaudeCode, Title: "Claude Code", RespellsNames: true,
			Unseen: "claude.ai connectors, and servers given by --mcp-config, --plugin-dir or the SDK",
			Places: []Place{
				user("${CLAUDE_CONFIG_DIR:-~}/.claude.json", claudeState),
				user(ClaudeHome+"/settings.json", claudeSettings),
				system(claudeSystem+"/managed-mcp.json", standard),
				system(claudeSystem+"/managed-settings{,.d/*}.json", claudeManaged),
				plugin(claudePlugins+"/.mcp.json", PluginServers),
				plugin("{"+claudePlugins+","+ClaudeHome+"/skills/*}/.claude-plugin/plugin.json", pluginManifest),
				{Path: ClaudeHome + "/agents/**/*.md", Scope: Subagent, Format: claudeAgent},
				project(".mcp.json", sharedProject),
				project(".claude/settings{,.local}.json", claudeSettings),
				plugin("./{,.claude/skills/*/}.claude-plugin/plugin.json", pluginManifest),
				{Path: "./.claude/agents/**/*.md", Scope: Subagent, Format: claudeAgent},
			},
		},
		{ID: ClaudeDesktop, Title: "Claude Desktop", Unseen: "remote connectors, which are kept in the account", Places: []Place{
			user(desktopData+"/claude_desktop_config.json", standard),
			{Path: desktopData + "/Claude Extensions/*/manifest.json", Scope: Extension, Format: &Format{Shape: Bundle}},
		}},
		{ID: Cursor, Title: "Cursor", Unseen: "which servers are switched off, and those that a team or an extension adds", Places: []Place{
			user("~/.cursor/mcp.json", cursor),
			user("~/.cursor/permissions.json", cursorPermissions),
			plugin("~/.cursor/plugins/{cache,local}/**/{,.}mcp.json", PluginServers),
			project(".cursor/mcp.json", cursor),
			project(".cursor/permissions.json", cursorPermissions),
		}},
		{ID: VSCode, Title: "VS Code", Unseen: "which servers are switched off, and those that extensions register", Places: []Place{
			user(vscodeData+"/mcp.json", vscode),
			user(vscodeData+"/settings.json", vscodeSettings),
			{Path: vscodeData + "/profiles/*/mcp.json", Scope: Profile, Format: vscode},
			{Path: vscodeData + "/profiles/*/settings.json", Scope: Profile, Format: vscodeSettings},
			project(".vscode/mcp.json", vscode),
			project(".vscode/settings.json", vscodeSettings),
			project("*.code-workspace", vscodeWorkspace),
			project("{.devcontainer/{,*/},.}devcontainer.json", devcontainer),
		}},
		{ID: "visual-studio", Title: "Visual Studio", Places: []Place{
			user("USERPROFILE/.mcp.json", &Format{Keys: []string{"servers"}, Foreign: "mcpServers", ForeignClient: ClaudeCode}),
			project(".vs/mcp.json", vscode),
		}},
		{ID: Copilot, Title: "Copilot CLI", Unseen: "its built-in GitHub server, and servers given by --additional-mcp-config", Places: []Place{
			user(CopilotHome+"/mcp-config.json", standard),
			user(CopilotHome+"/settings.json", copilotSettings),
			plugin(CopilotHome+"/installed-plugins/*/*/{,.}mcp.json", PluginServers),
			plugin(CopilotHome+"/installed-plugins/*/*/{,.claude-plugin/}plugin.json", copilotManifest),
			{Path: "{" + CopilotHome + ",./.github}/agents/*.md", Scope: Subagent, Format: copilotAgent},
			project(".github/mcp.json", CopilotProject),
			project(".github/copilot/settings{,.local}.json", copilotSettings),
		}},
		{ID: "copilot-jetbrains", Title: "Copilot in JetBrains", Places: []Place{user("{CFG,LOCAL}/github-copilot/intellij/mcp.json", vscode)}},
		{ID: Windsurf, Title: "Windsurf", Places: []Place{user("~/.codeium/{windsurf/,windsurf-next/,}mcp_config.json", windsurf)}},
		{ID: Devin, Title: "Devin", Places: []Place{
			user("{CFG,ROAMING}/devin/{mcp_,}config.json", windsurf),
			project(".devin/{mcp_,}config{,.local}.json", windsurf),
		}},
		{ID: Codex, Title: "Codex", RespellsNames: true, Unseen: "ChatGPT connectors, and servers given by -c", Places: []Place{
			user(CodexHome+"/config.toml", codex),
			system("{ETC/codex,PROGRAMDATA/OpenAI/Codex}/{,managed_}config.toml", codex),
			{Path: CodexHome + "/*.config.toml", Scope: Profile, Format: codex},
			plugin(CodexHome+"/plugins/**/.mcp.json", PluginServers),
			{Path: "{" + CodexHome + ",./.codex}/agents/**/*.toml", Scope: Subagent, Format: CodexAgent},
			project(".codex/config.toml", codex),
		}},
		{ID: Gemini, Title: "Gemini CLI", Places: []Place{
			user(GeminiHome+"/settings.json", gemini),
			system("${GEMINI_CLI_SYSTEM_SETTINGS_PATH:-"+geminiSystem+"/settings.json}", gemini),
			system("${GEMINI_CLI_SYSTEM_DEFAULTS_PATH:-"+geminiSystem+"/system-defaults.json}", gemini),
			{Path: GeminiHome + "/extensions/*/gemini-extension.json", Scope: Extension, Format: geminiExtension},
			{Path: "{" + GeminiHome + ",./.gemini}/agents/*.md", Scope: Subagent, Format: geminiAgent},
			project(".gemini/settings.json", gemini),
			{Path: "./gemini-extension.json", Scope: Extension, Format: geminiExtension},
		}},
		{ID: "antigravity", Title: "Antigravity", Places: []Place{
			user("~/.gemini/{config,antigravity}/mcp_config.json", windsurf),
			plugin("~/.gemini/config/plugins/*/{mcp_config,mcp,.mcp}.json", windsurf),
			project(".agents/mcp_config.json", windsurf),
		}},
		{ID: "qwen", Title: "Qwen Code", Places: []Place{
			user(qwenHome+"/settings.json", gemini),
			system("${QWEN_CODE_SYSTEM_SETTINGS_PATH:-"+qwenSystem+"/settings.json}", gemini),
			system("${QWEN_CODE_SYSTEM_DEFAULTS_PATH:-"+qwenSystem+"/system-defaults.json}", gemini),
			{Path: qwenHome + "/extensions/*/qwen-extension.json", Scope: Extension, Format: geminiExtension},
			project(".qwen/settings.json", gemini),
		}},
		{ID: "zed", Title: "Zed", Unseen: "the commands behind servers that extensions provide", Places: []Place{
			user("{CFG/zed,ROAMING/Zed}/settings.json", zed),
			project(".zed/settings.json", zed),
		}},
		{ID: "cline", Title: "Cline", Places: []Place{
			user("${CLINE_MCP_SETTINGS_PATH:-${CLINE_DATA_DIR:-~/.cline/data}/settings/cline_mcp_settings.json}", cline),
			user(storage+"/saoudrizwan.claude-dev/settings/cline_mcp_settings.json", cline),
		}},
		{ID: "roo", Title: "Roo Code", Places: []Place{
			user(storage+"/{rooveterinaryinc.roo-cline,*.zoo-code}/settings/{,cline_}mcp_settings.json", roo),
			project(".roo/mcp.json", roo),
		}},
		{ID: "kilo", Title: "Kilo", Places: []Place{
			user("CFG/kilo/kilo.json{,c}", opencode),
			user(storage+"/kilocode.kilo-code/settings/mcp_settings.json", roo),
			project("{,.kilo/}kilo.json{,c}", opencode),
			project(".kilocode/mcp.json", roo),
		}},
		{ID: "continue", Title: "Continue", Unseen: "servers in blocks that it fetches from its hub", Places: []Place{
			user("${CONTINUE_GLOBAL_DIR:-~/.continue}/{config.yaml,mcpServers/*.{yaml,yml,json}}", continueBlock),
			project(".continue/mcpServers/*.{yaml,yml,json}", continueBlock),
		}},
		{ID: "goose", Title: "Goose", Places: []Place{
			user("{CFG/goose,ROAMING/Block/goose/config}/config.yaml", goose),
			plugin("{~,.}/.agents/plugins/*/.mcp.json", PluginServers),
		}},
		{ID: OpenCode, Title: "OpenCode", Places: []Place{
			user("{CFG/opencode/config.json,{CFG/opencode,~/.opencode,$OPENCODE_CONFIG_DIR}/opencode.json{,c},$OPENCODE_CONFIG}", opencode),
			system("SYS(opencode|opencode|opencode)/opencode.json{,c}", opencode),
			project("{,.opencode/}opencode.json{,c}", opencode),
		}},
		{ID: "amp", Title: "Amp", Places: []Place{
			user("{{CFG,ROAMING}/amp/settings.json{,c},$AMP_SETTINGS_FILE}", amp),
			system("SYS(ampcode|ampcode|ampcode)/managed-settings.json", amp),
			plugin("{CFG/{amp,agents},{~,.}/.{agents,claude}}/skills/*/mcp.json", ampSkill),
			project(".amp/settings.json{,c}", amp),
		}},
		{ID: "amazon-q", Title: "Amazon Q", Places: []Place{
			user("~/.aws/amazonq/{mcp,default}.json", amazonQ),
			{Path: "{~/.aws/amazonq,./.amazonq}/{cli-,}agents/*.json", Scope: Subagent, Format: amazonQ},
			project(".amazonq/{mcp,default}.json", amazonQ),
		}},
		{ID: "kiro", Title: "Kiro", Places: append(both(".kiro/settings/mcp.json", kiro),
			Place{Path: "{~,.}/.kiro/agents/*.json", Scope: Subagent, Format: kiro},
			plugin("~/.kiro/powers/installed/*/mcp.json", kiro),
		)},
		{ID: "junie", Title: "Junie", Places: both(".junie/mcp/mcp.json", standard)},
		{ID: "jetbrains-ai", Title: "JetBrains AI Assistant", Places: both(".ai/mcp/mcp.json", standard)},
		{ID: "trae", Title: "Trae", Places: []Place{
			user("APP/Trae{, CN}/User/mcp.json", standard),
			user("~/.trae/traecli.toml", &Format{Syntax: TOML, Keys: []string{"mcp_servers"}, List: true}),
			project(".trae/mcp.json", standard),
		}},
		{ID: "warp", Title: "Warp", Unseen: "servers kept in Warp Drive", Places: both(".warp/.mcp.json", standard)},
		{ID: "lm-studio", Title: "LM Studio", Places: []Place{user("~/{.lmstudio,.cache/lm-studio}/mcp.json", standard)}},
		{ID: "crush", Title: "Crush", Unseen: "servers that a crushrc script computes as it runs", Places: []Place{
			user("{${CRUSH_GLOBAL_CONFIG:-CFG/crush},${CRUSH_GLOBAL_DATA:-~/.local/share/crush},LOCAL/crush}/crush.json", crush),
			user("${CRUSH_GLOBAL_CONFIG:-CFG/crush}/crushrc", crushrc),
			project("{,.}crush.json", crush),
			project("{,.}crushrc", crushrc),
		}},
		{ID: "factory", Title: "Factory Droid", Places: both(".factory/mcp.json", switchable)},
		{ID: OpenClaw, Title: "OpenClaw", Places: []Place{
			user(OpenClawConfig, openclaw),
			user("~/.clawdbot/{openclaw,clawdbot}.json", openclaw),
		}},
		{ID: "hermes", Title: "Hermes Agent", Places: []Place{
			user("${HERMES_HOME:-~/.hermes}/config.yaml", &Format{Syntax: YAML, Keys: []string{"mcp_servers"}, Enabled: true}),
		}},
		{ID: "vibe", Title: "Mistral Vibe", Places: []Place{user("${VIBE_HOME:-~/.vibe}/config.toml", vibe), project(".vibe/config.toml", vibe)}},
		{ID: "kimi", Title: "Kimi", Places: append(both(".kimi-code/mcp.json", kimi), user("~/.kimi/mcp.json", standard))},
		{ID: "librechat", Title: "LibreChat", Unseen: "servers that users add in its web interface", Places: []Place{
			user("~/LibreChat/librechat.yaml", librechat),
			// Other programs use this variable too.
			user("$CONFIG_PATH", &Format{Syntax: YAML, Keys: []string{"mcpServers"}, Marker: "mcpServers"}),
			project("librechat.{yaml,yml}", librechat),
		}},
		{
			ID: "docker", Title: "Docker MCP Toolkit",
			Unseen: "profiles in its SQLite database, and servers that its gateway adds as it runs",
			Places: []Place{
				user("~/.docker/mcp/registry.yaml", &Format{Syntax: YAML, Shape: Catalogued, Keys: []string{"registry"}}),
			},
		},
		{ID: "mcporter", Title: "mcporter", Unseen: "that it also imports other clients' servers", Places: []Place{
			user("{~/.mcporter/mcporter.json{,c},$MCPORTER_CONFIG}", standard),
			project("config/mcporter.json", standard),
		}},
		{ID: "mcphub", Title: "mcphub.nvim", Unseen: "its native servers, which are written in Lua", Places: []Place{
			user("CFG/mcphub/servers.json", mcphub),
			project(".mcphub/servers.json", mcphub),
		}},
		{ID: "augment", Title: "Augment", Places: append(both(".augment/settings.json", standard),
			project(".augment/settings.local.json", standard),
		)},
		{ID: "rovo-dev", Title: "Rovo Dev", Places: append(both(".rovodev/mcp.json", standard),
			user("~/.rovodev/config.yml", &Format{Syntax: YAML, Exclusions: "mcp/disabledMcpServers", Marker: "disabledMcpServers"}),
		)},
		{ID: "grok", Title: "Grok CLI", Places: both(".grok/config.toml", plainTOML)},
		{ID: "deep-agents", Title: "Deep Agents", Places: both(".deepagents/.mcp.json", standard)},
		{ID: "muse", Title: "Muse Code", Places: []Place{user("CFG/muse/settings.json", &Format{Keys: []string{"mcp_servers"}, Enabled: true})}},
		{ID: "reasonix", Title: "Reasonix", Places: []Place{user("~/.reasonix/config.toml", reasonix), project("reasonix.toml", reasonix)}},
		{ID: "qoder", Title: "Qoder", Places: append(both(".qoder/settings.json", standard),
			user("{~/.qoder,APP/Qoder/SharedClientCache}/mcp.json", standard),
		)},
		{ID: "boltai", Title: "BoltAI", Places: []Place{user("~/.boltai/mcp.json", standard)}},
		{ID: "witsy", Title: "Witsy", Places: []Place{user("APP/Witsy/settings.json", standard)}},
		{ID: "enconvo", Title: "Enconvo", Places: []Place{user("CFG/enconvo/mcp_config.json", standard)}},
		{ID: "sema4ai", Title: "Sema4.ai Studio", Places: []Place{user("{~/.sema4ai,LOCAL/sema4ai}/sema4ai-studio/mcp_servers.json", standard)}},
		{ID: "agent-plugins", Title: "Agent Plugins (any client)", Places: []Place{
			plugin("./mcp.json", &Format{Keys: []string{"mcpServers"}, Marker: "agent-plugins.org"}),
		}},
	}
}
