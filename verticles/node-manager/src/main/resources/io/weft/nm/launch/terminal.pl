#!/usr/bin/perl
# The part of spawner.pl that makes pseudo-terminals. Perl has no module for them in perl-base, so this
# asks Linux directly.
use strict;
use warnings;
use POSIX ();

# Linux's numbers for these requests. Of the machines that run Java, only POWER has numbers of its own.
my %IOCTL = ( TIOCSCTTY => 0x540E, TIOCSWINSZ => 0x5414, TIOCSPTLCK => 0x40045431, TIOCGPTN => 0x80045430 );
if ( ( POSIX::uname() )[-1] =~ /\Appc/x ) {
    @IOCTL{qw(TIOCSWINSZ TIOCSPTLCK TIOCGPTN)} = ( 0x80087467, 0x80045431, 0x40045430 );
}

# With this flag, erasing a character removes all of its bytes.
my $IUTF8 = 0x4000;

# Returns the master and the slave of a new terminal. The program gets the slave. A sandbox has terminals
# of its own, which a caller outside of it finds beneath the root.
sub open_terminal {
    my ( $root, $rows, $columns ) = @_;
    my $flags = POSIX::O_RDWR | POSIX::O_NOCTTY;
    my ( $locked, $number ) = ( pack( 'i', 0 ) ) x 2;
    sysopen my $master, "$root/dev/ptmx", $flags or die "cannot open /dev/ptmx: $!\n";
    ioctl $master, $IOCTL{TIOCSPTLCK}, $locked or die "cannot unlock a terminal: $!\n";
    ioctl $master, $IOCTL{TIOCGPTN},   $number or die "cannot find a terminal's name: $!\n";

    my $path = "$root/dev/pts/" . unpack 'I', $number;
    sysopen my $slave, $path, $flags or die "cannot open $path: $!\n";
    chmod oct '600', $slave;

    my $modes = POSIX::Termios->new;
    $modes->getattr( fileno $slave );
    $modes->setiflag( $modes->getiflag | $IUTF8 );
    $modes->setattr( fileno $slave, POSIX::TCSANOW );
    resize_terminal( $master, $rows, $columns );
    return ( $master, $slave );
}

# The kernel tells the program with SIGWINCH.
sub resize_terminal {
    my ( $master, $rows, $columns ) = @_;
    my $size = pack 'S4', $rows, $columns, 0, 0;
    return ioctl $master, $IOCTL{TIOCSWINSZ}, $size;
}

# Makes this the terminal whose Ctrl-C reaches the caller. The caller must lead a session.
sub control_terminal {
    my ($slave) = @_;
    ioctl $slave, $IOCTL{TIOCSCTTY}, 0 or die "cannot take the terminal: $!\n";
    return;
}

1;
