VSIX := ../../dist/aner.vsix

.PHONY: package test

# Version 4 of vsce needs Node.js 22.
package: node_modules
	npm run --silent build
	mkdir -p $(dir $(VSIX))
	npx --yes @vscode/vsce@3.6.0 package --no-dependencies --allow-missing-repository --skip-license --out $(VSIX)

# The tests are TypeScript, which Node.js runs from 22.18 on.
test: node_modules
	npm run --silent lint
	npm test

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	touch $@
