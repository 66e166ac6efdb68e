package io.weft.cluster.bus;

import io.vertx.core.Completable;
import io.vertx.core.Vertx;
import io.vertx.core.shareddata.AsyncMap;
import io.vertx.core.shareddata.Counter;
import io.vertx.core.shareddata.Lock;
import io.vertx.core.spi.cluster.ClusterManager;
import io.vertx.core.spi.cluster.NodeInfo;
import io.vertx.core.spi.cluster.NodeListener;
import io.vertx.core.spi.cluster.RegistrationInfo;
import io.vertx.core.spi.cluster.RegistrationListener;
import java.util.List;
import java.util.Map;

/**
 * A node's cluster manager. It has no members and no shared data, because {@link EndpointSelector}
 * finds each daemon by its address alone.
 */
final class NodeClusterManager implements ClusterManager {
  private final String endpoint;
  private volatile boolean active;

  NodeClusterManager(String endpoint) {
    this.endpoint = endpoint;
  }

  @Override
  public void init(Vertx vertx) {
    // There is nothing to start.
  }

  @Override
  public void join(Completable<Void> done) {
    active = true;
    done.succeed();
  }

  @Override
  public void leave(Completable<Void> done) {
    active = false;
    done.succeed();
  }

  @Override
  public boolean isActive() {
    return active;
  }

  @Override
  public String getNodeId() {
    return endpoint;
  }

  @Override
  public List<String> getNodes() {
    return List.of(endpoint);
  }

  @Override
  public NodeInfo getNodeInfo() {
    return EndpointSelector.nodeInfo(endpoint);
  }

  @Override
  public void getNodeInfo(String other, Completable<NodeInfo> info) {
    info.succeed(EndpointSelector.nodeInfo(other));
  }

  @Override
  public void setNodeInfo(NodeInfo own, Completable<Void> done) {
    done.succeed();
  }

  @Override
  public void addRegistration(String address, RegistrationInfo info, Completable<Void> done) {
    done.succeed();
  }

  @Override
  public void removeRegistration(String address, RegistrationInfo info, Completable<Void> done) {
    done.succeed();
  }

  @Override
  public void getRegistrations(String address, Completable<List<RegistrationInfo>> found) {
    found.fail(unsupported());
  }

  @Override
  public void registrationListener(RegistrationListener listener) {
    // No registration is kept.
  }

  @Override
  public void nodeListener(NodeListener listener) {
    // No member comes or goes.
  }

  @Override
  public <K, V> void getAsyncMap(String name, Completable<AsyncMap<K, V>> map) {
    map.fail(unsupported());
  }

  @Override
  public <K, V> Map<K, V> getSyncMap(String name) {
    throw unsupported();
  }

  @Override
  public void getLockWithTimeout(String name, long timeoutMillis, Completable<Lock> lock) {
    lock.fail(unsupported());
  }

  @Override
  public void getCounter(String name, Completable<Counter> counter) {
    counter.fail(unsupported());
  }

  private static UnsupportedOperationException unsupported() {
    return new UnsupportedOperationException("the control bus only carries messages");
  }
}
