package io.weft.it.yarn;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Weft;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Repeats requests that were recorded from Hadoop, and compares the replies' shapes. */
class RestIT {
  @RegisterExtension static final SharedCluster CLUSTER = new SharedCluster();
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "info",
        "metrics",
        "nodes",
        "node",
        "scheduler-fair",
        "app-running",
        "apps",
        "appattempts",
        "appstatistics",
        "appstatistics-filtered",
        "containers",
        "new-application",
        "state-get",
        "queue-get",
        "priority-get",
        "err-bad-id",
        "err-bad-limit",
        "err-bad-state-filter",
        "err-unknown-id",
        "err-unknown-node",
        "err-unknown-queue-filter",
        "err-state-put-invalid"
      })
  void eachFieldIsOneOfHadoopsWithItsType(String name) throws Exception {
    String app = new Puppet(CLUSTER).register().app.toString().substring("application_".length());
    JsonNode recorded =
        Api.parse(
            Files.readString(
                Weft.PROJECT.resolve("yarn-tests/src/test/resources/rest/" + name + ".json")));
    String path =
        recorded
            .at("/request/path")
            .asText()
            .replaceAll("\\d{13}_\\d{4}", app)
            .replaceFirst("node1.example:\\d+", get("/nodes").at("/nodes/node/0/id").asText());

    HttpResponse<String> reply =
        send(
            recorded.at("/request/method").asText(),
            path,
            recorded.at("/request/body").toString(),
            CLUSTER.api.token());

    assertThat(reply.statusCode()).as(reply.body()).isEqualTo(recorded.get("status").asInt());
    assertThat(shapeOf(Api.parse(reply.body()), ""))
        .isNotEmpty()
        .isSubsetOf(shapeOf(recorded.get("body"), ""));
  }

  @Test
  void anAppIsSubmittedFoundMovedAndKilled() throws Exception {
    String id =
        Api.parse(change("POST", "/apps/new-application", "").body())
            .get("application-id")
            .asText();
    String submission =
        """
        {"application-id": "%s", "application-name": "demo", "application-tags": {"tag": ["t1"]},
         "am-container-spec": {"commands": {"command": "echo $FOO; sleep 600"}, "environment": {"entry": [{"key": "FOO", "value": "bar"}]}},
         "resource": {"memory": 64, "vCores": 1}}"""
            .formatted(id);

    assertThat(change("POST", "/apps", submission.replace("64,", "64000,")).statusCode())
        .isEqualTo(400);
    assertThat(change("POST", "/apps", submission).statusCode()).isEqualTo(202);

    Eventually.holds(() -> assertThat(CLUSTER.weft.run("logs", "demo")).contains("bar"));
    assertThat(get("/apps?applicationTags=t1").findValuesAsText("id")).containsExactly(id);
    assertThat(get("/apps?applicationTags=t2")).isEqualTo(Api.parse("{\"apps\": {}}"));
    assertThat(change("PUT", "/apps/" + id + "/priority", "{\"priority\": 8}").statusCode())
        .isEqualTo(200);
    assertThat(CLUSTER.api.get("/apps/demo").get("priority").asInt()).isEqualTo(8);
    CLUSTER.weft.write("queues.yaml", "queues: {default: {}, etl: {}}");
    CLUSTER.weft.run("queues", "apply", "queues.yaml");
    String queue = "/apps/" + id + "/queue";
    assertThat(change("PUT", queue, "{\"queue\": \"nope\"}").statusCode()).isEqualTo(400);
    assertThat(change("PUT", queue, "{\"queue\": \"etl\"}").body()).contains("root.etl");
    String kill = "{\"state\": \"KILLED\"}";
    assertThat(
            send("PUT", "/ws/v1/cluster/apps/" + id + "/state", kill, CLUSTER.api.as("bob").token())
                .statusCode())
        .isEqualTo(403);
    assertThat(send("GET", "/ws/v1/cluster/apps", "", "none").statusCode()).isEqualTo(401);
    assertThat(change("PUT", "/apps/" + id + "/state", kill).body()).contains("KILLED");
    CLUSTER.api.awaitEnd("demo", "KILLED");
  }

  /** The path and the type of each value. Queues nest to any depth. */
  private static Set<String> shapeOf(JsonNode json, String path) {
    Set<String> shape = new TreeSet<>();
    if (json.isValueNode()) {
      shape.add(path.replace("/childQueues/queue", "") + " " + json.getNodeType());
    } else if (json.isArray()) {
      json.forEach(item -> shape.addAll(shapeOf(item, path)));
    } else {
      json.properties()
          .forEach(field -> shape.addAll(shapeOf(field.getValue(), path + "/" + field.getKey())));
    }
    return shape;
  }

  private static JsonNode get(String path) throws Exception {
    return Api.parse(change("GET", path, "").body());
  }

  private static HttpResponse<String> change(String method, String path, String body)
      throws Exception {
    return send(method, "/ws/v1/cluster" + path, body, CLUSTER.api.token());
  }

  private static HttpResponse<String> send(String method, String path, String body, String token)
      throws Exception {
    return HTTP.send(
        HttpRequest.newBuilder(URI.create(CLUSTER.api.url() + path))
            .timeout(Eventually.PATIENCE)
            .header("Authorization", "Bearer " + token)
            .method(method, HttpRequest.BodyPublishers.ofString(body))
            .build(),
        HttpResponse.BodyHandlers.ofString());
  }
}
