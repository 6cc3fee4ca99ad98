#!/bin/sh
echo "node of demo.example.com" > /etc/motd
