package mcpserver

import (
	"context"
	_ "embed" // for the guides

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var (
	//go:embed guides/protocol.md
	protocolGuide string
	//go:embed guides/security.md
	securityGuide string
	//go:embed guides/concept.md
	conceptGuide string
)

func addGuides(server *mcp.Server) {
	for _, guide := range []struct{ name, title, description, text string }{
		{"protocol", "Running a dossier", "The steps from finding a dossier to reporting on it, and what each verdict calls for.", protocolGuide},
		{"security", "What a verdict proves", "What a dossier's checksum and signature cover, and what they leave open.", securityGuide},
		{"concept", "What a dossier is", "A short introduction to dossiers and their format.", conceptGuide},
	} {
		resource := &mcp.Resource{
			URI: "dossier://" + guide.name, Name: guide.name, Title: guide.title, Description: guide.description, MIMEType: "text/markdown",
		}
		server.AddResource(resource, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			contents := &mcp.ResourceContents{URI: resource.URI, MIMEType: resource.MIMEType, Text: guide.text}
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}}, nil
		})
	}
}
