.PHONY: image image-native manifests kind-up kind-down

IMAGE ?= dev.local/tenon:dev
IMAGE_ARCH ?= $(if $(filter arm64 aarch64,$(shell uname -m)),arm64,amd64)
IMAGE_WORK := knative/image/target

# Builds an image of the layout $(1). Jib wants a folder of classes, even an empty one.
define build_image
	rm -rf $(IMAGE_WORK)/root
	mkdir -p $(IMAGE_WORK)/classes "$(dir $(IMAGE_TAR))"
	$(call $(1),$(IMAGE_WORK)/root/opt/tenon)
	$(MAVEN) --quiet --file knative/image/pom.xml $(if $(filter 1,$(PUSH)),jib:build,jib:buildTar) \
		-Djib.from.image='$(BASE_IMAGE)' -Djib.to.image='$(IMAGE)' -Darchitecture=$(IMAGE_ARCH) \
		-Djib.outputPaths.tar="$(abspath $(IMAGE_TAR))" -Djib.disableUpdateChecks=true -Djib.console=plain >&2
	echo "$(if $(filter 1,$(PUSH)),$(IMAGE),$(IMAGE_TAR))"
endef

image: BASE_IMAGE ?= eclipse-temurin:17-jre
image: IMAGE_TAR ?= build/tenon-image.tar
image: build ## Build build/tenon-image.tar without Docker (IMAGE=dev.local/tenon:dev); PUSH=1 pushes it instead
	@$(call build_image,lay_out)

# The base's C library must be no older than that of the machine that built the executable.
image-native: BASE_IMAGE ?= debian:stable-slim
image-native: IMAGE_TAR ?= build/tenon-native-image.tar
image-native: $(NATIVE) ## The same for the native executable, as build/tenon-native-image.tar
	$(if $(filter linux,$(NATIVE_SYSTEM)),,$(error $(NATIVE) is not for Linux: remove it, and build it in a container, with no GraalVM on PATH))
	@$(call build_image,lay_out_native)

manifests: build ## Write knative/shop.yaml anew
	@manifests=$$(bin/tenon knative examples/shop/events.yaml --image dev.local/tenon:dev) && \
		printf '%s\n' "$$manifests" >knative/shop.yaml

kind-up: ## Deploy the shop example on a local Knative cluster (needs Docker, kind and kubectl)
	@scripts/kind-up

kind-down: ## Remove that cluster
	kind delete cluster --name tenon
