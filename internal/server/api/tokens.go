package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/nodemend/nodemend/internal/controller"
	"github.com/nodemend/nodemend/internal/controller/people"
)

const (
	tokensPath = "/api/v1/tokens"
	revokePath = "/api/v1/tokens/revoke"
	resumePath = "/api/v1/tokens/resume"
)

type tokenOrder struct {
	Name string      `json:"name"`
	Role people.Role `json:"role,omitempty"`
	By   string      `json:"by,omitempty"`
}

type newToken struct {
	Token string `json:"token"`
}

type tokenList struct {
	Tokens []people.Token `json:"tokens"`
}

func (o Options) listTokens(*http.Request) (tokenList, error) {
	return tokenList{o.Controller.Tokens.List()}, nil
}

func (o Options) addToken(r *http.Request) (newToken, error) {
	var order tokenOrder
	err := json.NewDecoder(r.Body).Decode(&order)
	wanted := people.Token{Name: order.Name, Role: order.Role}
	if err := cmp.Or(err, wanted.Validate()); err != nil {
		return newToken{}, badRequest("%v", err)
	}
	token, err := o.Controller.AddToken(r.Context(), order.By, wanted)
	return newToken{token}, asConflict(err)
}

func (o Options) revokeToken(r *http.Request) (tokenList, error) {
	return o.changeToken(r, o.Controller.RevokeToken)
}

func (o Options) resumeToken(r *http.Request) (tokenList, error) {
	return o.changeToken(r, o.Controller.ResumeToken)
}

func (o Options) changeToken(r *http.Request, change func(ctx context.Context, by, name string) error) (tokenList, error) {
	var order tokenOrder
	if err := json.NewDecoder(r.Body).Decode(&order); err != nil {
		return tokenList{}, badRequest("%v", err)
	}
	err := change(r.Context(), order.By, order.Name)
	return tokenList{o.Controller.Tokens.List()}, asConflict(err)
}

func asConflict(err error) error {
	if errors.Is(err, controller.ErrTokenRefused) {
		return problem{err.Error(), http.StatusConflict}
	}
	return err
}

// Tokens lists people's tokens.
func (c *Client) Tokens(ctx context.Context) ([]people.Token, error) {
	list, err := request[tokenList](ctx, c, http.MethodGet, tokensPath, nil)
	return list.Tokens, err
}

// AddToken returns a new token.
func (c *Client) AddToken(ctx context.Context, by, name string, role people.Role) (string, error) {
	added, err := post[newToken](ctx, c, tokensPath, tokenOrder{name, role, by})
	return added.Token, err
}

// RevokeToken ends the token of that name.
func (c *Client) RevokeToken(ctx context.Context, by, name string) error {
	_, err := post[tokenList](ctx, c, revokePath, tokenOrder{Name: name, By: by})
	return err
}

// ResumeToken lets in the token of that name, which a restore has suspended.
func (c *Client) ResumeToken(ctx context.Context, by, name string) error {
	_, err := post[tokenList](ctx, c, resumePath, tokenOrder{Name: name, By: by})
	return err
}
