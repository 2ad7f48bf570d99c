.PHONY: image manifests kind-up kind-down

IMAGE ?= dev.local/tenon:dev
BASE_IMAGE ?= eclipse-temurin:17-jre
IMAGE_ARCH ?= $(if $(filter arm64 aarch64,$(shell uname -m)),arm64,amd64)
IMAGE_TAR ?= build/tenon-image.tar
IMAGE_WORK := knative/image/target

# Jib wants a folder of classes, even an empty one.
image: build ## Build build/tenon-image.tar without Docker (IMAGE=dev.local/tenon:dev); PUSH=1 pushes it instead
	@mkdir -p $(IMAGE_WORK)/classes "$(dir $(IMAGE_TAR))"
	@$(call lay_out,$(IMAGE_WORK)/root/opt/tenon)
	@$(MAVEN) --quiet --file knative/image/pom.xml $(if $(filter 1,$(PUSH)),jib:build,jib:buildTar) \
		-Djib.from.image='$(BASE_IMAGE)' -Djib.to.image='$(IMAGE)' -Darchitecture=$(IMAGE_ARCH) \
		-Djib.outputPaths.tar="$(abspath $(IMAGE_TAR))" -Djib.disableUpdateChecks=true -Djib.console=plain >&2
	@echo "$(if $(filter 1,$(PUSH)),$(IMAGE),$(IMAGE_TAR))"

manifests: build ## Write knative/shop.yaml anew
	@manifests=$$(bin/tenon knative examples/shop/events.yaml --image dev.local/tenon:dev) && \
		printf '%s\n' "$$manifests" >knative/shop.yaml

kind-up: ## Deploy the shop example on a local Knative cluster (needs Docker, kind and kubectl)
	@scripts/kind-up

kind-down: ## Remove that cluster
	kind delete cluster --name tenon
