package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Weft;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The commands with which an operator looks after nodes, queues and tokens. */
class OperatorsIT {
  @RegisterExtension final Weft weft = new Weft();

  @Test
  void queuesComeBackAsAFileTokensAreListedAndAStoppedNodeIsForgotten() {
    Api api = weft.dev("--nodes", "1", "--processes");

    assertThat(weft.run("queues", "get")).isEqualTo("scheduler: fair\n");
    weft.write(
        "old/fair.xml", "<allocations><queue name='etl'><weight>3</weight></queue></allocations>");
    weft.write(
        "old/yarn-site.xml",
        "<configuration><property name='yarn.scheduler.fair.preemption' value='true'/></configuration>");
    weft.run("queues", "apply", "old/fair.xml");
    String printed = weft.run("queues", "get");
    weft.write("saved", printed);
    weft.run("queues", "apply", "saved");
    assertThat(weft.run("queues", "get"))
        .isEqualTo(printed)
        .contains("<weight>3</weight>", "fair.preemption");

    weft.run("token", "create", "--user", "ann", "--group", "data");
    String id = weft.json("token", "list", "--user", "ann", "--json").get(0).get("id").asText();
    weft.run("token", "revoke", id);
    assertThat(weft.run("token", "list"))
        .containsPattern(id + " +ann +data +user +[\\d: -]{19} +- +\\d{4}-");

    JsonNode node = api.get("/nodes").get(0);
    String name = node.get("id").asText();
    weft.start("nodes", "forget", name).refuses(1, "is in touch");
    weft.start("cluster", "remove", "rm1").refuses(1, "is the last voter");
    weft.run("nodes", "drain", name);
    ProcessHandle.of(node.get("pid").asLong()).orElseThrow().destroyForcibly();
    Eventually.holds(() -> weft.start("nodes", "forget", name).exitsWith(0));
    assertThat(api.get("/nodes")).isEmpty();
    assertThat(weft.run("audit")).contains("DELETE /api/v1/nodes/" + name);
  }
}
