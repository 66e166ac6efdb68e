package io.weft.yarn.shared;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterMetricsRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetClusterMetricsResponse;
import org.apache.hadoop.yarn.api.records.YarnClusterMetrics;
import org.apache.hadoop.yarn.ipc.YarnRPC;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EndpointTest {
  private static final String HEADER = "hrpc\011\000\337";

  /** Shorter than the deadline, so a connection that ends was closed for another reason. */
  private static final int SOON_MILLIS = (int) Endpoint.PROOF_DEADLINE.toMillis() / 2;

  private final TokenSigner<RMDelegationTokenIdentifier> signer = signerUnder("the cluster's");
  private final List<Socket> sockets = new ArrayList<>();
  private Endpoint endpoint;

  public static final class Handler {
    public GetClusterMetricsResponse getClusterMetrics(GetClusterMetricsRequest request) {
      return GetClusterMetricsResponse.newInstance(YarnClusterMetrics.newInstance(7));
    }
  }

  @BeforeEach
  void open() throws IOException {
    endpoint =
        Endpoint.open(
            ApplicationClientProtocol.class,
            new Handler(),
            new InetSocketAddress("127.0.0.1", 0),
            signer.refusing(
                token ->
                    Optional.of("it is revoked").filter(why -> token.getOwner().find("gone") == 0)),
            false,
            Endpoint.CallListener.NONE);
  }

  @AfterEach
  void close() throws IOException {
    endpoint.close();
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  @Test
  void onlyAValidTokenGetsPastTheHandshake() throws Exception {
    assertThat(nodesSeenBy("ann", signer)).isEqualTo(7);
    assertThatThrownBy(() -> nodesSeenBy("ann", null)).hasStackTraceContaining("TOKEN");
    assertThatThrownBy(() -> nodesSeenBy("ann", signerUnder("another")))
        .hasStackTraceContaining("DIGEST-MD5");
    assertThatThrownBy(() -> nodesSeenBy("gone", signer)).hasStackTraceContaining("it is revoked");
  }

  @Test
  void stalledCallersPushOutOnlyEachOther() throws Exception {
    Socket oldest = send(HEADER);

    for (int stalled = 0; stalled < Endpoint.MAX_UNPROVEN; stalled++) {
      send(HEADER + "\0\0\020\0");
    }

    assertThat(oldest.getInputStream().read()).isEqualTo(-1);
    assertThat(nodesSeenBy("ann", signer)).isEqualTo(7);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rubbish",
        HEADER + "\0\377\377\377",
        HEADER + "\377\377\377\377",
        HEADER + "\0\0\0\2\177\377"
      })
  void rubbishAndLargeLengthsAreClosedAtOnce(String bytes) throws Exception {
    assertThat(send(bytes).getInputStream().readAllBytes()).hasSizeLessThan(1000);
    assertThat(nodesSeenBy("ann", signer)).isEqualTo(7);
  }

  @Test
  @Tag("slow")
  void aSilentCallerIsClosedAtTheDeadline() throws IOException {
    Socket silent = send("");
    silent.setSoTimeout(3 * SOON_MILLIS);

    assertThat(silent.getInputStream().read()).isEqualTo(-1);
  }

  private int nodesSeenBy(String name, @Nullable TokenSigner<RMDelegationTokenIdentifier> issuer)
      throws IOException, InterruptedException {
    UserGroupInformation user = UserGroupInformation.createRemoteUser(name);
    if (issuer != null) {
      user.addToken(
          issuer.issue(
              new RMDelegationTokenIdentifier(new Text(name), new Text(), new Text()),
              "127.0.0.1:" + endpoint.port()));
    }
    Configuration conf = new Configuration();
    return user.doAs(
        (PrivilegedExceptionAction<Integer>)
            () -> {
              ApplicationClientProtocol client =
                  (ApplicationClientProtocol)
                      YarnRPC.create(conf)
                          .getProxy(
                              ApplicationClientProtocol.class,
                              new InetSocketAddress("127.0.0.1", endpoint.port()),
                              conf);
              try {
                return client
                    .getClusterMetrics(GetClusterMetricsRequest.newInstance())
                    .getClusterMetrics()
                    .getNumNodeManagers();
              } finally {
                RPC.stopProxy(client);
              }
            });
  }

  private Socket send(String bytes) throws IOException {
    Socket socket = new Socket("127.0.0.1", endpoint.port());
    sockets.add(socket);
    socket.setSoTimeout(SOON_MILLIS);
    socket.getOutputStream().write(bytes.getBytes(ISO_8859_1));
    return socket;
  }

  private static TokenSigner<RMDelegationTokenIdentifier> signerUnder(String secret) {
    return new TokenSigner<>(secret.getBytes(ISO_8859_1), RMDelegationTokenIdentifier::new);
  }
}
