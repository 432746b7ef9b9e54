# The web page, which the daemon embeds. Without Node.js or the libraries, it is missing.html.
.PHONY: lint-page test-page page-changes
PAGE := clients/web
PAGE_TOOLS := $(PAGE)/node_modules/.bin
NEEDS_PAGE_TOOLS = test -d $(PAGE_TOOLS) || { echo "run 'make setup' first" >&2; exit 2; }

# A list of checksums notices files that have gone, and copes with spaces in their names.
$(BUILD)/generated/page.inputs: page-changes
	@mkdir -p $(@D)
	@sums=$$(find $(PAGE)/src $(PAGE)/*.* $(wildcard $(PAGE)/node_modules/.package-lock.json) \
	    examples clients/cli/template compiler/assets/pictures/colors.c -name tests -prune -o \
	    -type f ! -name "*.nes" ! -name "*.map" -exec cksum {} + | \
	    LC_ALL=C sort); [ "$$sums" = "$$(cat $@ 2>/dev/null)" ] || printf '%s\n' "$$sums" >$@

$(BUILD)/generated/page.c: compiler/embed.sh $(BUILD)/generated/page.inputs
	@rm -rf $(BUILD)/page && mkdir $(BUILD)/page
	@if command -v node >/dev/null && test -d $(PAGE_TOOLS); then \
	    node $(PAGE)/bundle.js examples $(BUILD)/page; \
	else \
	    echo "  Building without the web page; 'make setup' installs what it needs."; \
	    cp $(PAGE)/missing.html $(BUILD)/page/index.html; \
	fi
	@(cd $(BUILD)/page && "$(CURDIR)/compiler/embed.sh" embedded_page *) >$@

test-page: all ## test the web page in Chromium; $CHROMIUM names it if it is not on the PATH
	@$(NEEDS_PAGE_TOOLS)
	@NESCD_BUILD='$(abspath $(BUILD))' node --test-reporter=spec $(PAGE)/tests/page.test.js

lint: $(if $(F),$(if $(filter $(PAGE)/%,$(F)),lint-page),lint-page)

lint-page:
	@$(NEEDS_PAGE_TOOLS)
	@cd $(PAGE) && node_modules/.bin/eslint --max-warnings 0 . && node_modules/.bin/tsc
