package object

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// An ACL is an object's owner and grants. It is zero on a store that has none.
type ACL struct {
	Owner string `json:"owner,omitempty"`
	// Grants are sorted and distinct.
	Grants []Grant `json:"grants,omitempty"`
}

// A Grant gives one permission to one grantee.
type Grant struct {
	Permission string `json:"permission"`
	// Kind is "id", "uri" or "emailAddress", as in a request's header.
	Kind    string `json:"kind"`
	Grantee string `json:"grantee"`
}

func (g Grant) String() string { return g.Permission + ":" + g.Grantee }

const (
	allUsers           = "http://acs.amazonaws.com/groups/global/AllUsers"
	authenticatedUsers = "http://acs.amazonaws.com/groups/global/AuthenticatedUsers"
)

// cannedACLs maps each name to what it grants beyond the owner's full control. More stores take these than take
// single grants.
var cannedACLs = map[string][]Grant{
	"public-read":        {{"READ", "uri", allUsers}},
	"public-read-write":  {{"READ", "uri", allUsers}, {"WRITE", "uri", allUsers}},
	"authenticated-read": {{"READ", "uri", authenticatedUsers}},
}

var grantHeaders = map[string]string{
	"FULL_CONTROL": "X-Amz-Grant-Full-Control",
	"READ":         "X-Amz-Grant-Read",
	"READ_ACP":     "X-Amz-Grant-Read-Acp",
	"WRITE_ACP":    "X-Amz-Grant-Write-Acp",
}

func aclOf(out *s3.GetObjectAclOutput) ACL {
	var acl ACL
	if out.Owner != nil {
		acl.Owner = aws.ToString(out.Owner.ID)
	}
	for _, g := range out.Grants {
		grant := Grant{Permission: string(g.Permission), Kind: "id"}
		switch to := g.Grantee; {
		case to == nil:
		case aws.ToString(to.URI) != "":
			grant.Kind, grant.Grantee = "uri", *to.URI
		case aws.ToString(to.ID) == "" && aws.ToString(to.EmailAddress) != "":
			grant.Kind, grant.Grantee = "emailAddress", *to.EmailAddress
		default:
			grant.Grantee = aws.ToString(to.ID)
		}
		acl.Grants = append(acl.Grants, grant)
	}
	slices.SortFunc(acl.Grants, func(a, b Grant) int {
		return cmp.Or(cmp.Compare(a.Permission, b.Permission), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Grantee, b.Grantee))
	})
	acl.Grants = slices.Compact(acl.Grants)
	return acl
}

func (a ACL) equal(o ACL) bool { return a.Owner == o.Owner && slices.Equal(a.Grants, o.Grants) }

// restate adds the headers that give a copy this ACL. A private one needs none, which matters: a bucket that has
// turned ACLs off refuses them.
func (a ACL) restate(h http.Header) error {
	owners := Grant{"FULL_CONTROL", "id", a.Owner}
	others := slices.DeleteFunc(slices.Clone(a.Grants), func(g Grant) bool { return g == owners })
	if len(others) == 0 {
		return nil
	}
	for name, grants := range cannedACLs {
		if len(others) < len(a.Grants) && slices.Equal(others, grants) {
			h.Set("X-Amz-Acl", name)
			return nil
		}
	}
	for _, g := range a.Grants {
		name, ok := grantHeaders[g.Permission]
		if !ok || g.Kind == "emailAddress" || g.Grantee == "" || strings.ContainsAny(g.Grantee, `",`) {
			return refuse("its ACL has a grant that a copy cannot restate (%s)", g)
		}
		grantee := g.Kind + `="` + g.Grantee + `"`
		if earlier := h.Get(name); earlier != "" {
			grantee = earlier + ", " + grantee
		}
		h.Set(name, grantee)
	}
	return nil
}
