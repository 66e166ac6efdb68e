package io.weft.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;

/** A cluster's HTTP API, through a client that shares no code with Weft's own. */
public record Api(String url, String token) {
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private static final ObjectMapper JSON = new ObjectMapper();

  public static JsonNode parse(String json) {
    try {
      return JSON.readTree(json);
    } catch (IOException e) {
      throw new AssertionError("not JSON: " + json, e);
    }
  }

  public static List<JsonNode> items(JsonNode array) {
    List<JsonNode> items = new ArrayList<>();
    array.forEach(items::add);
    return items;
  }

  public static List<String> field(List<JsonNode> objects, String name) {
    return objects.stream().map(object -> object.required(name).asText()).toList();
  }

  /** Headers come as names and values in turn. */
  public HttpResponse<String> send(String method, String path, String body, String... headers) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(url + "/api/v1" + path))
            .timeout(Eventually.PATIENCE)
            .header("Authorization", "Bearer " + token)
            .method(method, HttpRequest.BodyPublishers.ofString(body));
    try {
      return HTTP.send(
          (headers.length == 0 ? request : request.headers(headers)).build(),
          HttpResponse.BodyHandlers.ofString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  public JsonNode get(String path) {
    HttpResponse<String> reply = send("GET", path, "");
    assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
    return parse(reply.body());
  }

  /** Returns the app's id. */
  public String submit(String spec, String... headers) {
    HttpResponse<String> reply = send("POST", "/apps", spec, headers);
    assertThat(reply.statusCode()).as(reply.body()).isEqualTo(201);
    return parse(reply.body()).required("id").asText();
  }

  /** Repeats a submit for as long as the cluster is unavailable, and returns the app's id. */
  public String submitUntilAnswered(String spec, String key) {
    List<String> id = new ArrayList<>();
    Eventually.holds(() -> id.add(submit(spec, "Idempotency-Key", key)));
    return id.get(0);
  }

  public List<JsonNode> containers(String app, String role) {
    return items(get("/apps/" + app).required("containers")).stream()
        .filter(container -> container.required("role").asText().equals(role))
        .toList();
  }

  public List<JsonNode> tasks(String app) {
    return containers(app, "task");
  }

  /** Waits until exactly so many of an app's tasks are running, and returns them. */
  public List<JsonNode> awaitRunning(String app, int count) {
    return Eventually.gives(
        () ->
            tasks(app).stream()
                .filter(task -> task.required("state").asText().equals("RUNNING"))
                .toList(),
        running -> assertThat(running).hasSize(count));
  }

  public List<JsonNode> ready(String app) {
    return tasks(app).stream().filter(task -> task.required("ready").asBoolean()).toList();
  }

  /** Sends text on an app's bus, and returns the reply. */
  public String request(String app, String address, String body) {
    HttpResponse<String> reply =
        send("POST", "/apps/" + app + "/bus/request?address=" + address, body);
    assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
    return parse(reply.body()).required("text").asText();
  }

  /** Kills every live app, and waits until the nodes are empty. */
  public void killAll() {
    items(get("/apps")).stream()
        .filter(app -> app.get("finishedAtMillis").isNull())
        .forEach(app -> send("POST", "/apps/" + app.get("id").asText() + "/kill", ""));
    Eventually.holds(() -> assertThat(field(items(get("/nodes")), "containers")).containsOnly("0"));
  }

  /** Kills the live apps that the token may, and waits until their containers have ended. */
  public void killOwn() {
    for (String app : field(items(get("/apps")), "id")) {
      if (send("POST", "/apps/" + app + "/kill", "").statusCode() == 200) {
        Eventually.holds(() -> assertThat(get("/apps/" + app).at("/tasks/live").asInt()).isZero());
      }
    }
  }

  /** The same cluster, with a new token of an ordinary user. */
  public Api as(String user) {
    return new Api(
        url, parse(send("POST", "/tokens", "user: " + user).body()).required("token").asText());
  }

  /** Waits for an app's end, which must be this state. Returns the app. */
  public String awaitEnd(String app, String state) {
    Eventually.holds(
        () ->
            assertThat(get("/apps/" + app + "?limit=1").get("finishedAtMillis").isNull())
                .as(app + " is live")
                .isFalse());
    JsonNode report = get("/apps/" + app + "?limit=1");
    assertThat(report.get("state").asText()).as("%s", report).isEqualTo(state);
    return app;
  }

  public JsonNode awaitNode(String id, String state) {
    return Eventually.gives(
        () -> node(id), node -> assertThat(node.get("state").asText()).isEqualTo(state));
  }

  public JsonNode node(String id) {
    return items(get("/nodes")).stream()
        .filter(node -> node.required("id").asText().equals(id))
        .findFirst()
        .orElseThrow();
  }
}
