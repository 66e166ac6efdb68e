package io.weft.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Expose;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.Random;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Keys and certificates as OpenSSL writes them, and the connections that use them. */
class TlsTest {
  @TempDir static Path folder;

  @RegisterExtension final TestProxy proxy = new TestProxy();

  @BeforeAll
  static void makeCertificates() throws Exception {
    Assumptions.assumeTrue(run("command -v openssl") == 0, "needs the program openssl");
    String script =
        """
        for name in root ca a b; do openssl ecparam -name prime256v1 -genkey -out $name.key; done
        openssl genrsa -traditional -out rsa.key 2048
        openssl req -x509 -key root.key -subj /CN=root -out root.crt
        sign() { openssl req -x509 -key $1.key -subj /CN=$1 -CA $2.crt -CAkey $2.key -out $1.crt; }
        sign ca root; sign a ca; sign b ca; sign rsa ca
        openssl pkey -in a.key -out a.pkcs8
        openssl pkey -in rsa.key -out rsa.pkcs8
        openssl pkey -in a.key -aes128 -passout pass:word -out a.locked
        openssl rsa -in rsa.key -traditional -aes128 -passout pass:word -out rsa.locked
        """;
    assertThat(run(script)).isZero();
  }

  private static int run(String script) throws Exception {
    return new ProcessBuilder("sh", "-ec", script).directory(folder.toFile()).start().waitFor();
  }

  private static String pem(String files) throws IOException {
    StringBuilder text = new StringBuilder();
    for (String file : files.split(" ")) {
      text.append(Files.readString(folder.resolve(file)));
    }
    return text.toString();
  }

  private String expose(Expose.Protocol protocol, String host, String pem) {
    Expose expose = new Expose(proxy.port, "http", protocol, host, "/", "cert", List.of());
    return proxy.expose(expose, "web", pem).problems().get(proxy.port);
  }

  /** Connects as a client that trusts only the root. */
  private Wire connect(String name, String... protocols) throws Exception {
    KeyStore roots = KeyStore.getInstance("PKCS12");
    roots.load(null, null);
    roots.setCertificateEntry(
        "root",
        CertificateFactory.getInstance("X.509")
            .generateCertificate(new ByteArrayInputStream(pem("root.crt").getBytes(UTF_8))));
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(roots);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(null, trust.getTrustManagers(), null);
    // Over a socket that it does not own, TLS ends without closing the TCP connection.
    SSLSocket socket =
        (SSLSocket)
            tls.getSocketFactory().createSocket(proxy.connect().socket, name, proxy.port, false);
    SSLParameters parameters = socket.getSSLParameters();
    parameters.setServerNames(List.of(new SNIHostName(name)));
    parameters.setApplicationProtocols(protocols);
    socket.setSSLParameters(parameters);
    Wire wire = proxy.keep(new Wire(socket));
    socket.startHandshake();
    return wire;
  }

  private String subjectFor(String name) throws Exception {
    return ((SSLSocket) connect(name).socket).getSession().getPeerPrincipal().getName();
  }

  @ParameterizedTest
  @CsvSource({
    "a.key a.crt ca.crt, CN=a",
    "a.crt ca.crt a.pkcs8, CN=a",
    "rsa.key rsa.crt ca.crt root.crt, CN=rsa",
    "root.crt ca.crt rsa.pkcs8 rsa.crt, CN=rsa"
  })
  void keysOfEachKindWorkInAnyOrderAndWithAnyLineEnds(String files, String subject)
      throws Exception {
    for (String text :
        List.of(pem(files), "Bag Attributes\r\n" + pem(files).replace("\n", "\r\n").strip())) {
      assertThat(expose(Expose.Protocol.HTTP, null, text)).isNull();
      assertThat(subjectFor("any")).isEqualTo(subject);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "a.crt, has 0 and 1",
    "a.key, has 1 and 0",
    "b.key a.crt, is not the RSA or EC key of any",
    "rsa.key a.crt, is not the RSA or EC key of any",
    "a.locked a.crt, has a passphrase",
    "rsa.locked rsa.crt, has a passphrase"
  })
  void aBadSecretIsAProblemThatQuotesNoneOfIt(String files, String cause) throws Exception {
    assertThat(expose(Expose.Protocol.HTTP, null, pem(files)))
        .startsWith("shop/web cannot use the secret 'cert' for TLS: ")
        .contains(cause)
        .doesNotContain(pem(files).split("\n+"));
    assertThat(proxy.connect().rest()).isEmpty();
  }

  @Test
  void theClientsNameChoosesTheCertificateAndAlpnTheProtocol() throws Exception {
    expose(Expose.Protocol.HTTP, "a.example.org", pem("a.key a.crt ca.crt"));
    expose(Expose.Protocol.HTTP, null, pem("b.key b.crt ca.crt"));
    proxy.serve("web", request -> request.response().end(request.getHeader("x-forwarded-proto")));

    assertThat(subjectFor("A.example.org")).isEqualTo("CN=a");
    assertThat(subjectFor("other.example.org")).isEqualTo("CN=b");
    assertThat(((SSLSocket) connect("b", "http/1.1", "h2").socket).getApplicationProtocol())
        .isEqualTo("h2");
    assertThat(connect("b", "http/1.1").get("/").answer()).isEqualTo("200 https");
  }

  @Test
  void aCertificateChangesWhileConnectionsStayOpen() throws Exception {
    assertThat(expose(Expose.Protocol.HTTP, null, null))
        .isEqualTo("shop/web has no certificate: the secret 'cert' does not exist");
    assertThat(expose(Expose.Protocol.HTTP, null, pem("a.key a.crt ca.crt"))).isNull();
    Wire open = connect("any");

    expose(Expose.Protocol.HTTP, null, pem("b.key b.crt ca.crt"));
    assertThat(subjectFor("any")).isEqualTo("CN=b");
    assertThat(expose(Expose.Protocol.HTTP, null, "a typo")).contains("has 0 and 0");
    assertThat(subjectFor("any")).isEqualTo("CN=b");
    assertThat(open.get("/").answer()).startsWith("503 ");
  }

  @Test
  void anHttpClientThatEndsTlsIsAnsweredInKind() throws Exception {
    expose(Expose.Protocol.HTTP, null, pem("a.key a.crt ca.crt"));
    Wire client = connect("any");
    client.get("/").answer();
    client.socket.shutdownOutput();

    assertThat(client.rest()).isEmpty();
  }

  @Test
  void tcpIsDecryptedAndKeepsItsHalfClose() throws Exception {
    expose(Expose.Protocol.TCP, null, pem("a.key a.crt ca.crt"));
    Wire client = connect("any").send("question");
    client.socket.shutdownOutput();
    Wire instance = proxy.server().accept();

    assertThat(instance.rest()).isEqualTo("question");
    instance.send("answer").close();
    assertThat(client.rest()).isEqualTo("answer");
  }

  @Test
  void aDamagedTextIsAcceptedOrRefusedWithAReason() throws IOException {
    String good = pem("a.key a.crt");
    Random random = new Random(1);
    int refused = 0;
    for (int round = 0; round < 20; round++) {
      int at = random.nextInt(good.length());
      try {
        Pem.parse(
            good.substring(0, at) + (char) random.nextInt(128) + good.substring(at + 1),
            proxy.vertx);
      } catch (IllegalArgumentException refusal) {
        assertThat(refusal).hasMessageMatching("(it|its|one of its) .*");
        refused++;
      }
    }
    assertThat(refused).isPositive();
  }
}
