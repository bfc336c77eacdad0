package outline

import (
	"slices"
	"strings"
	"testing"
)

func TestOf(t *testing.T) {
	for name, test := range map[string]struct{ code, want string }{
		"Go": {`package shop

const (
	maxItems = 40
	// taxRate is in percent.
	taxRate = 7
)

type Cart struct {
	items []Item
}

func (c *Cart) Total() int {
	var sum int
	return sum
}`, "maxItems taxRate Cart items Total"},
		"TypeScript": {`import { useState, type FC } from "react";
export interface Props {
  readonly onSave?: () => void;
}
export default async function loadCart(id: string) {
  const found = cache.get(id);
  const onClick = () => {
  };
}`, "useState FC Props onSave loadCart onClick"},
		"Python": {`from shop.tax import rate, round_up
MAX_ITEMS = 40

class Cart(Base):
    """Holds what a visitor means to buy.

    Example
    """
    owner: str

    def add_item(self, item):
        total = 0`, "rate round_up MAX_ITEMS Cart owner add_item"},
		"PowerShell":       {"function Get-Cart {", "Get-Cart"},
		"Rust":             {"pub enum Coin {\n    Penny,\n}\nimpl Coin {\n    pub fn cents(&self) -> u8 {", "Coin Penny cents"},
		"a part of a file": {"\treturn sum\n}\n\nfunc taxOn(cents int) int {", "taxOn"},
		"prose":            {"# Notes\n\ntype the name of a cart\nlet us see\n\n    an indented remark", ""},
	} {
		got := slices.Concat(Of(strings.Split(test.code, "\n"))...)
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
