.PHONY: up tail logs down

SCRIPTS += local/stack $(wildcard local/*.sh)

up: build ## Start Redis, Kafka, PostgreSQL, Tenon's roles and a shop's traffic (FIRST_PORT=18080)
	@local/stack up

tail: ## Follow the results of `make up` (ROWS=N stops after so many)
	@local/stack tail

logs: ## Follow the logs of `make up`
	@local/stack logs

down: ## Stop what `make up` started, and remove its data
	@local/stack down
