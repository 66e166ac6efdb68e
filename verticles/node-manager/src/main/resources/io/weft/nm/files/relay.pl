#!/usr/bin/perl
# Makes one TCP connection as a container's user, and relays it to a Unix socket of the NodeManager.
# UserSocket.java says why. The script prints "connected", or the cause of its failure. It exits
# with 0 only if one side has closed the connection in order.
use strict;
use warnings;
use POSIX  ();
use Socket ();

my $CHUNK_BYTES = 262_144;

my ( $path, $uid, $gid, $groups, $address, $port ) = @ARGV;
local $SIG{PIPE} = 'IGNORE';
local $| = 1;

my $node = connect_to( Socket::AF_UNIX, Socket::pack_sockaddr_un($path) );

# No exec follows the change of user, so the kernel lets that user neither trace nor read this process.
local $! = 0;
$) = "$gid $groups";    ## no critic (RequireLocalizedPunctuationVars)
die "cannot take the groups $groups: $!\n" if $!;
POSIX::setgid($gid);
POSIX::setuid($uid);
die "cannot become the user $uid: $!\n" if $< != $uid || $> != $uid || 0 + $( != $gid;

my $bytes = pack 'H*', $address;
my $server =
  length $bytes == 4
  ? connect_to( Socket::AF_INET,  Socket::pack_sockaddr_in( $port, $bytes ) )
  : connect_to( Socket::AF_INET6, Socket::pack_sockaddr_in6( $port, $bytes ) );
setsockopt $server, Socket::IPPROTO_TCP, Socket::TCP_NODELAY, 1;
print "connected\n";

my $both = q{};
vec( $both, fileno $_, 1 ) = 1 for $server, $node;
while (1) {
    next if select( my $ready = $both, undef, undef, undef ) < 1;
    copy( $server, $node )   if vec $ready, fileno $server, 1;
    copy( $node,   $server ) if vec $ready, fileno $node,   1;
}

sub connect_to {
    my ( $family, $peer ) = @_;
    socket my $socket, $family, Socket::SOCK_STREAM, 0 or die "$!\n";
    connect $socket, $peer or die "$!\n";
    return $socket;
}

sub copy {
    my ( $from, $to ) = @_;
    my $count = sysread( $from, my $chunk, $CHUNK_BYTES ) // die "$!\n";
    exit 0 if $count == 0;
    my $sent = 0;
    while ( $sent < $count ) {
        $sent += syswrite( $to, $chunk, $count - $sent, $sent ) // die "$!\n";
    }
    return;
}
