package io.weft.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/**
 * The HTTP API of a cluster in a guest. The guest has no network, so the requests start in there.
 */
public record GuestApi(Guest guest, String url, String tokenFile) {
  public JsonNode get(String path) {
    return send("GET", path, "");
  }

  /** Returns the app's id. */
  public String submit(String spec) {
    return send("POST", "/apps", spec).required("id").asText();
  }

  /** The same cluster, with a new token of an ordinary user. */
  public GuestApi as(String user) {
    String token = send("POST", "/tokens", "user: " + user).required("token").asText();
    return new GuestApi(guest, url, guest.write(user + ".token", token + "\n"));
  }

  /** What the app's first task has printed. */
  public String output(String app) {
    String log = "/containers/" + tasks(app).get(0).get("id").asText() + "/logs/stdout";
    return guest.http("GET", url + "/api/v1/apps/" + app + log, tokenFile, "");
  }

  public void kill(String app) {
    send("POST", "/apps/" + app + "/kill", "");
    awaitEnd(app, "KILLED");
  }

  public List<JsonNode> tasks(String app) {
    return Api.items(get("/apps/" + app).required("containers")).stream()
        .filter(container -> container.required("role").asText().equals("task"))
        .toList();
  }

  public List<JsonNode> running(String app) {
    return tasks(app).stream()
        .filter(task -> task.required("state").asText().equals("RUNNING"))
        .toList();
  }

  public void awaitEnd(String app, String state) {
    Eventually.holds(
        Guest.PATIENCE,
        () -> assertThat(get("/apps/" + app).get("finishedAtMillis").isNull()).isFalse());
    JsonNode report = get("/apps/" + app);
    assertThat(report.get("state").asText()).as("%s", report).isEqualTo(state);
  }

  public JsonNode awaitNode(String id, String state) {
    Eventually.holds(
        Guest.PATIENCE, () -> assertThat(node(id).get("state").asText()).isEqualTo(state));
    return node(id);
  }

  public JsonNode node(String id) {
    List<JsonNode> nodes = Api.items(get("/nodes"));
    assertThat(Api.field(nodes, "id")).contains(id);
    return nodes.get(Api.field(nodes, "id").indexOf(id));
  }

  private JsonNode send(String method, String path, String body) {
    return Api.parse(guest.http(method, url + "/api/v1" + path, tokenFile, body));
  }
}
